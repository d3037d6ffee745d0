//go:build unix

package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

//go:embed repositories.txt
var repositories string

// A rankingRun compares engines on one set of repositories.txt.
type rankingRun struct {
	engines []string
	set     string
	// clones holds each repository as OWNER/NAME.
	clones    string
	questions int
}

func (run rankingRun) print(work string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "recall@10 / MRR\tquestions\t"+strings.Join(run.engines, "\t"))
	sums, count := make([]result, len(run.engines)), 0.0
	for line := range strings.Lines(repositories) {
		fields := strings.Fields(line)
		if fields[0] != run.set {
			continue
		}
		clone, dir := filepath.Join(run.clones, fields[1]), filepath.Join(work, fields[1])
		corpus := filepath.Join(dir, corpusFolder)
		if err := exportCommit(clone, fields[2], corpus); err != nil {
			return err
		}
		questions, err := questionsFromHistory(clone, fields[2], corpus, run.questions)
		if err != nil {
			return err
		}
		if len(questions) == 0 {
			return fmt.Errorf("the history of %s gives no question: clone all of it", clone)
		}
		if err := writeQuestions(filepath.Join(dir, questionsFile), questions); err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%d", fields[1], len(questions))
		for i, name := range run.engines {
			r, err := measureEngine(name, dir, 1)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", name, fields[1], err)
			}
			sums[i].Recall, sums[i].MRR = sums[i].Recall+r.Recall, sums[i].MRR+r.MRR
			fmt.Fprintf(table, "\t%.3f / %.3f", r.Recall, r.MRR)
		}
		fmt.Fprintln(table)
		count++
	}
	if count == 0 {
		return fmt.Errorf("no set is named %q: use tuning or held-out", run.set)
	}
	fmt.Fprint(table, "mean\t")
	for _, sum := range sums {
		fmt.Fprintf(table, "\t%.3f / %.3f", sum.Recall/count, sum.MRR/count)
	}
	fmt.Fprintln(table)
	return nil
}
