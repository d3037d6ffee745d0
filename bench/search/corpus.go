//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"myai-relay/codebase"
)

const (
	corpusFolder     = "corpus"
	questionsFile    = "questions.jsonl"
	sampledQuestions = 100
)

type question struct {
	Query string   `json:"query"`
	Files []string `json:"files"`
}

// comment matches one of 6 to 12 words.
var comment = regexp.MustCompile(`(?m)^(?://|#) ((?:[A-Za-z]+,? ){5,11}[A-Za-z]+)\.?$`)

// prepare copies the corpus's text files to work, so that every engine reads the same ones, and writes the questions there.
func prepare(work, corpus, questionFile string, copies int) error {
	skipped := ".git"
	if corpus == "" {
		root, err := exec.Command("go", "env", "GOROOT").Output()
		if err != nil {
			return err
		}
		corpus, skipped = filepath.Join(strings.TrimSpace(string(root)), "src"), "testdata"
	}
	var files, size int
	var comments []question
	err := eachText(corpus, skipped, func(path string, text []byte) error {
		files, size = files+copies, size+copies*len(text)
		if found := comment.FindSubmatch(text[len(text)/2:]); found != nil {
			comments = append(comments, question{Query: string(found[1])})
		}
		return writeCopies(filepath.Join(work, corpusFolder), path, text, copies)
	})
	if err != nil {
		return err
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(comments), func(i, j int) { comments[i], comments[j] = comments[j], comments[i] })
	questions := comments[:min(len(comments), sampledQuestions)]
	if questionFile != "" {
		if questions, err = readQuestions(questionFile); err != nil {
			return err
		}
	}
	if len(questions) == 0 {
		return errors.New("there are no questions: name a file of them")
	}
	fmt.Printf("%d files, %.1f MB, %d questions\n", files, float64(size)/1e6, len(questions))
	return writeQuestions(filepath.Join(work, questionsFile), questions)
}

func writeCopies(dir, path string, text []byte, copies int) error {
	for range copies {
		target := filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(target, text, 0o600); err != nil {
			return err
		}
		dir = filepath.Join(dir, "copy")
	}
	return nil
}

func eachText(dir, skippedFolder string, visit func(path string, text []byte) error) error {
	tree := os.DirFS(dir)
	return fs.WalkDir(tree, ".", func(path string, file fs.DirEntry, err error) error {
		if err == nil && file.IsDir() && file.Name() == skippedFolder {
			return fs.SkipDir
		}
		if err != nil || !file.Type().IsRegular() || file.Name() == ".gitignore" {
			return err
		}
		text, err := fs.ReadFile(tree, path)
		if err != nil || len(text) > codebase.MaxFileBytes || bytes.IndexByte(text, 0) >= 0 {
			return err
		}
		return visit(path, text)
	})
}

func readQuestions(path string) (questions []question, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for lines := json.NewDecoder(bytes.NewReader(data)); lines.More(); {
		var q question
		if err := lines.Decode(&q); err != nil {
			return nil, fmt.Errorf("question %d of %s: %w", len(questions)+1, path, err)
		}
		questions = append(questions, q)
	}
	return questions, nil
}

func writeQuestions(path string, questions []question) error {
	var lines bytes.Buffer
	for _, q := range questions {
		if err := json.NewEncoder(&lines).Encode(q); err != nil {
			return err
		}
	}
	return os.WriteFile(path, lines.Bytes(), 0o600)
}
