package prompt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// failureLine matches what test runners and compilers print about a failure.
	failureLine = regexp.MustCompile(`^E  |^>  |^\s*(?:not ok|--- FAIL|FAIL|ERROR|panic:|✖|✗|●)|\w(?:Error|Exception)\b|\berror(?:\[\w+\])?:|^\s*(?:expected|actual):|^\s*\S+\.\w+:\d+(?::\d+)?: `)
	// noiseLine matches rules, and the frames of a runtime's own stack.
	noiseLine = regexp.MustCompile(`^[\s=_~^-]*$|\(?node:internal/|node:async_hooks|^\s*(?:=== RUN|--- PASS|ok |✔|✓|ℹ)`)
)

const commandTool = "run_command"

// linesAfterFailure is how many lines after a failure's first may explain it.
const linesAfterFailure = 5

// Failures returns the lines of a command's output that tell of a failure.
func Failures(output string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(output)), func(line string) bool { return !failureLine.MatchString(line) }), "")
}

// FailsLess reports whether a run of a command has some of an earlier run's failures, and no other.
func FailsLess(output, earlier string) bool {
	now, before := timeless(Failures(output)), timeless(Failures(earlier))
	return len(now) > 0 && len(now) < len(before) && !slices.ContainsFunc(now, func(line string) bool { return !slices.Contains(before, line) })
}

var number = regexp.MustCompile(`[\d.]+`)

// timeless returns the lines of a text without their numbers, which differ from run to run.
func timeless(text string) []string {
	return slices.Collect(strings.Lines(number.ReplaceAllString(text, "")))
}

// NamesFailure reports whether a command's output names a test on a line about a failure.
func NamesFailure(output, test string) bool {
	name := regexp.MustCompile(regexp.QuoteMeta(test) + `(?:$|\W)`)
	return slices.ContainsFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.Contains(line, test) && failureLine.MatchString(line) && name.MatchString(line)
	})
}

// ClipOutput fits a command's output into about so many tokens. It keeps the last line,
// which says how the command ended, then the lines about failures, then as much of the end as fits.
// A line that is repeated is kept once.
func ClipOutput(output string, tokens int) string {
	if EstimateTokens(output) <= tokens {
		return output
	}
	const gapTokens, maxLineTokens = 6, 80
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	kept := make([]bool, len(lines))
	said := map[string]bool{}
	keep := func(i int) {
		if i >= len(lines) || kept[i] || said[lines[i]] || noiseLine.MatchString(lines[i]) {
			return
		}
		cost := min(EstimateTokens(lines[i]), maxLineTokens) + 1
		if i == 0 || !kept[i-1] {
			cost += gapTokens
		}
		if cost <= tokens || i == len(lines)-1 {
			kept[i], said[lines[i]], tokens = true, true, tokens-cost
		}
	}
	keep(len(lines) - 1)
	var failures []int
	for i, line := range lines {
		if failureLine.MatchString(line) {
			failures = append(failures, i)
		}
	}
	// The first failure comes whole, since the others often follow from it.
	for n, i := range failures {
		for after := 0; after == 0 || (n == 0 && after <= linesAfterFailure); after++ {
			keep(i + after)
		}
	}
	for after := 1; after <= linesAfterFailure; after++ {
		for _, i := range failures {
			keep(i + after)
		}
	}
	for i := range slices.Backward(lines) {
		keep(i)
	}

	var clipped strings.Builder
	cut := 0
	for i, line := range lines {
		if !kept[i] {
			cut++
			continue
		}
		if cut > 1 {
			fmt.Fprintf(&clipped, "[%d lines cut]\n", cut)
		}
		clipped.WriteString(Head(line, maxLineTokens) + "\n")
		cut = 0
	}
	return strings.TrimSuffix(clipped.String(), "\n")
}
