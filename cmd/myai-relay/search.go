package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"myai-relay/codebase"
)

const (
	// maxSkippedShown is how many of the files that were left out are named.
	maxSkippedShown   = 10
	maxQueryLineBytes = 16 << 20
)

func searchCommand(state *stateDir) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search DIR [QUERY]",
		Short: "Search a folder as @codebase does, with no host running",
		Long: "Brings the folder's index up to date, then prints the best chunks: as a list on a terminal, and else as one\n" +
			"line of JSON. Without QUERY it answers each line of standard input.",
		Example: `  myai-relay search . "where is the password reset token checked"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`search needs a folder, as in: myai-relay search . "how are sessions stored"`)
			}
			return nil
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return nil, cobra.ShellCompDirectiveFilterDirs
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		},
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON on a terminal too")
	limit := cmd.Flags().Int("limit", 10, "how many chunks to print")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *limit < 1 {
			return fmt.Errorf("--limit is %d: give 1 or more", *limit)
		}
		if err := state.create(); err != nil {
			return err
		}
		folder, err := codebase.OpenFolder(cmd.Context(), args[0], string(*state))
		if err != nil {
			return err
		}
		reportSkipped(folder.Skipped())
		answer := func(question string) error {
			return printHits(folder.Search(question, *limit), *asJSON || !isTerminal(os.Stdout))
		}
		if len(args) > 1 {
			return answer(strings.Join(args[1:], " "))
		}
		return answerEachLine(cmd.Context(), os.Stdin, answer)
	}
	return cmd
}

func reportSkipped(skipped []error) {
	for _, err := range skipped[:min(len(skipped), maxSkippedShown)] {
		fmt.Fprintln(os.Stderr, "Left out:", printable(err.Error()))
	}
	if len(skipped) > maxSkippedShown {
		fmt.Fprintf(os.Stderr, "Left out: %d more\n", len(skipped)-maxSkippedShown)
	}
}

func printHits(hits []codebase.Hit, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(hits)
	}
	if len(hits) == 0 {
		fmt.Println("Nothing matches.")
	}
	for _, hit := range hits {
		fmt.Printf("%6.2f  %s:%d-%d\n", hit.Score, printable(hit.Path), hit.Start, hit.End)
	}
	return nil
}

// answerEachLine returns at the end of the input, or as soon as ctx ends.
func answerEachLine(ctx context.Context, input io.Reader, answer func(string) error) error {
	done := make(chan error, 1)
	go func() { done <- answerLines(input, answer) }()
	select {
	case <-ctx.Done():
		return nil
	case err := <-done:
		return err
	}
}

func answerLines(input io.Reader, answer func(string) error) error {
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, maxQueryLineBytes)
	for lines.Scan() {
		if err := answer(lines.Text()); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line of the input is longer than the limit of %d MiB: give one question a line", maxQueryLineBytes>>20)
	}
	return lines.Err()
}
