//go:build unix

// Command search measures the code index beside bleve and SQLite FTS5: speed,
// memory and, given questions with their answers, ranking. Each engine runs in a
// process of its own. This is a module of its own so that the host does not depend on bleve.
//
//	go run -C bench/search . [-engines ours,fts5,bleve] [-copies N] [CORPUS [QUESTIONS.jsonl]]
//	go run -C bench/search . -engines ours,fts5 -set tuning|held-out CLONES
//
// With -set, the questions are commit subjects of the repositories in repositories.txt,
// each of which is cloned as CLONES/OWNER/NAME.
//
// The default corpus is Go's src without testdata. A line of QUESTIONS is
// {"query": "...", "files": ["path", ...]}. Without it, comments of the corpus are the questions.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"
)

func main() {
	names := flag.String("engines", "ours,fts5,bleve", "the engines to measure")
	copies := flag.Int("copies", 1, "index this many copies of the corpus")
	child := flag.String("child", "", "internal: measure one engine in the work folder that the argument names")
	set := flag.String("set", "", "measure only ranking, on this set of repositories.txt")
	questions := flag.Int("questions", 100, "with -set: the questions for each repository")
	keep := flag.String("keep", "", "work in this new folder, and leave the corpora and the questions there")
	flag.Parse()
	var err error
	if *child != "" {
		err = runChild(*child, flag.Arg(0))
	} else {
		err = inWorkFolder(*keep, func(work string) error {
			if *set != "" {
				return rankingRun{strings.Split(*names, ","), *set, flag.Arg(0), *questions}.print(work)
			}
			return compare(work, strings.Split(*names, ","), flag.Arg(0), flag.Arg(1), *copies)
		})
	}
	if err != nil {
		log.Fatal(err)
	}
}

func inWorkFolder(keep string, job func(work string) error) error {
	if keep != "" {
		work, err := filepath.Abs(keep)
		if err != nil {
			return err
		}
		return job(work)
	}
	work, err := os.MkdirTemp("", "bench-search-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	return job(work)
}

func compare(work string, names []string, corpus, questionFile string, copies int) error {
	if err := prepare(work, corpus, questionFile, copies); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "engine\tcold index\tCPU\tpeak memory\tdisk\tquery p50\tquery p99\trecall@10\tMRR")
	for _, name := range names {
		r, peak, err := measureApart(name, work)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		ranking := "-\t-"
		if questionFile != "" {
			ranking = fmt.Sprintf("%.3f\t%.3f", r.Recall, r.MRR)
		}
		fmt.Fprintf(table, "%s\t%.2f s\t%.2f s\t%d MB\t%d MB\t%v\t%v\t%s\n", name, r.Cold.Seconds(), r.ColdCPU.Seconds(),
			peak/1e6, r.DiskBytes/1e6, r.P50.Round(time.Microsecond), r.P99.Round(time.Microsecond), ranking)
	}
	return nil
}

func measureApart(name, work string) (r result, peakBytes int64, err error) {
	self, err := os.Executable()
	if err != nil {
		return r, 0, err
	}
	child := exec.Command(self, "-child", name, work)
	child.Stderr = os.Stderr
	output, err := child.Output()
	if err != nil {
		return r, 0, err
	}
	peakBytes = child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peakBytes *= 1024
	}
	return r, peakBytes, json.Unmarshal(output, &r)
}

func runChild(name, work string) error {
	r, err := measureEngine(name, work, timedRounds)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(r)
}

func measureEngine(name, work string, rounds int) (result, error) {
	build, known := engines[name]
	if !known {
		return result{}, fmt.Errorf("no engine is named %q", name)
	}
	questions, err := readQuestions(filepath.Join(work, questionsFile))
	if err != nil {
		return result{}, err
	}
	return measure(build, filepath.Join(work, corpusFolder), filepath.Join(work, name), questions, rounds)
}
