package guided

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/intent"
)

// maxRenamedFiles is where a name is too common to be replaced unseen.
const maxRenamedFiles = 30

var (
	grepPath = regexp.MustCompile(`(?m)^([^\s:][^:\n]*):\d+:`)
)

// rename replaces a name in every file, if that is the request and the name cannot be an ordinary word.
// A model that copies each file for this is slower, and misses places.
func (r *run) rename(ctx context.Context) error {
	from, to, err := r.renaming(ctx)
	if from == "" {
		return err
	}
	pattern := `\b` + from + `\b`
	found, err := r.host.Call(ctx, "grep", map[string]string{"pattern": pattern})
	if err != nil || found.Status != event.StatusOK {
		return err
	}
	paths := map[string]bool{}
	var files []*file
	for _, match := range grepPath.FindAllStringSubmatch(found.Output, -1) {
		if !paths[match[1]] {
			paths[match[1]], files = true, append(files, r.file(match[1]))
		}
	}
	if len(files) > maxRenamedFiles {
		return nil
	}
	name := regexp.MustCompile(pattern)
	for _, f := range files {
		if err := r.load(ctx, f); err != nil {
			return err
		}
		if err := r.try(ctx, f, name.ReplaceAllLiteralString(f.text, to)); err != nil {
			return err
		}
	}
	return nil
}

// renaming has the model pick the two names out of a request that only renames something which the project defines.
func (r *run) renaming(ctx context.Context) (from, to string, err error) {
	var defined, others []string
	for _, word := range intent.Words(r.Request) {
		if !r.defines(word) {
			others = append(others, word)
		} else if isCodeName(word) {
			defined = append(defined, word)
		}
	}
	if !intent.OnlyRenames(r.Request) || len(defined) == 0 || len(others) == 0 {
		return "", "", nil
	}
	question := r.question(nil, `What is to be renamed, and to what? Answer in JSON: {"old_name": "…", "new_name": "…"}`)
	question.Format = json.RawMessage(object(`"old_name":`+oneOf(defined)+`,"new_name":`+oneOf(others), "old_name", "new_name"))
	var names struct {
		Old string `json:"old_name"`
		New string `json:"new_name"`
	}
	if err := askJSON(ctx, r.host, question, &names); err != nil || !slices.Contains(defined, names.Old) || !slices.Contains(others, names.New) {
		return "", "", err
	}
	return names.Old, names.New, nil
}

// defines reports whether a file that was found defines a name.
func (r *run) defines(name string) bool {
	return slices.ContainsFunc(r.files, func(f *file) bool { return f.defines(name) })
}

func (f *file) defines(name string) bool {
	return slices.ContainsFunc(strings.Split(f.text, "\n"), func(line string) bool { return definedBy(line) == name })
}

// isCodeName reports whether a word has a capital or an underscore, which words of prose lack.
func isCodeName(word string) bool {
	return strings.ContainsFunc(word, func(c rune) bool { return c == '_' || unicode.IsUpper(c) })
}
