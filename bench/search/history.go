//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"myai-relay/codebase"
)

const (
	minSubjectWords = 5
	maxAnswerFiles  = 2
	// searchedCommits bounds the history that is read for questions.
	searchedCommits = 3000
)

var (
	codeFile = regexp.MustCompile(`\.(py|go|[cm]?[jt]sx?|rs|java)$`)
	// sideCode is the code that no question is about, beyond what the baseline weights down.
	sideCode = regexp.MustCompile(`(^|/)(__tests__|benches)/|(^|/)(test_[^/]*|conftest)\.py$`)
)

func isSource(file string) bool {
	return codeFile.MatchString(file) && !minorFile.MatchString(file) && !sideCode.MatchString(file)
}

// exportCommit writes the files of a commit to dir, so that no engine sees the history.
func exportCommit(repository, commit, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	git := func(input string, args ...string) (string, error) {
		command := exec.Command("git", append([]string{"-C", repository, "--work-tree", dir}, args...)...)
		command.Env, command.Stdin = append(os.Environ(), "GIT_INDEX_FILE="+dir+".index"), strings.NewReader(input)
		output, err := command.Output()
		if err != nil {
			return "", fmt.Errorf("git %s in %s: %w", args[0], repository, err)
		}
		return string(output), nil
	}
	tree, err := git("", "ls-tree", "-r", "-l", "-z", commit)
	if err != nil {
		return err
	}
	// No engine reads a larger file, so a clone need not have it.
	var files strings.Builder
	for line := range strings.SplitSeq(tree, "\x00") {
		facts, file, _ := strings.Cut(line, "\t")
		if size, err := strconv.Atoi(facts[strings.LastIndex(facts, " ")+1:]); err == nil && size <= codebase.MaxFileBytes {
			files.WriteString(file + "\x00")
		}
	}
	if _, err := git("", "read-tree", commit); err != nil {
		return err
	}
	_, err = git(files.String(), "checkout-index", "-z", "--stdin")
	return err
}

// questionsFromHistory takes the newest commits that changed one or two source files, all of which
// are still in dir. A question is a subject of five words or more that names none of those files.
func questionsFromHistory(repository, commit, dir string, count int) (questions []question, err error) {
	log, err := exec.Command("git", "-C", repository, "-c", "core.quotePath=false", "log", commit, "--no-merges", "--no-renames",
		fmt.Sprint("--max-count=", searchedCommits), "--name-only", "--format=%x00%s").Output()
	if err != nil {
		return nil, fmt.Errorf("read the history of %s: %w", repository, err)
	}
	for entry := range strings.SplitSeq(string(log), "\x00") {
		subject, changed, _ := strings.Cut(entry, "\n")
		files := slices.DeleteFunc(strings.Split(changed, "\n"), func(file string) bool { return !isSource(file) })
		unfit := func(file string) bool {
			_, err := os.Stat(filepath.Join(dir, file))
			name := strings.Trim(strings.TrimSuffix(path.Base(file), path.Ext(file)), "_")
			return err != nil || strings.Contains(strings.ToLower(subject), strings.ToLower(name))
		}
		if len(strings.Fields(subject)) < minSubjectWords || len(files) == 0 || len(files) > maxAnswerFiles ||
			slices.ContainsFunc(files, unfit) || slices.ContainsFunc(questions, func(q question) bool { return q.Query == subject }) {
			continue
		}
		if questions = append(questions, question{subject, files}); len(questions) == count {
			break
		}
	}
	return questions, nil
}
