package guided

import (
	"context"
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
	// newName matches the name that something is to get, and what follows it.
	newName  = regexp.MustCompile("(?is)\\b(?:to|into|as|en|call it|called|named) `?(?:\\w+\\.)?(\\w+)(.*)")
	grepPath = regexp.MustCompile(`(?m)^([^\s:][^:\n]*):\d+:`)
)

// rename replaces a name in every file, if that is the request and the name cannot be an ordinary word.
// A model that copies each file for this is slower, and misses places.
func (r *run) rename(ctx context.Context) (changed bool, err error) {
	from, to := r.renaming()
	if from == "" {
		return false, nil
	}
	pattern := `\b` + from + `\b`
	found, err := r.host.Call(ctx, "grep", map[string]string{"pattern": pattern})
	if err != nil || found.Status != event.StatusOK {
		return false, err
	}
	paths := map[string]bool{}
	var files []*file
	for _, match := range grepPath.FindAllStringSubmatch(found.Output, -1) {
		if !paths[match[1]] {
			paths[match[1]], files = true, append(files, r.file(match[1]))
		}
	}
	if len(files) > maxRenamedFiles {
		return false, nil
	}
	name := regexp.MustCompile(pattern)
	for _, f := range files {
		if err := r.load(ctx, f); err != nil {
			return changed, err
		}
		saved, err := r.save(ctx, f, name.ReplaceAllLiteralString(f.text, to))
		if changed = changed || saved; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// renaming returns the two names of a request that only renames one thing that the project defines.
func (r *run) renaming() (from, to string) {
	match := newName.FindStringSubmatch(r.Request)
	if match == nil || !intent.Renames(r.Request) {
		return "", ""
	}
	// "And update the callers" asks for nothing more.
	if rest := strings.NewReplacer("update", "", "fix", "").Replace(strings.ToLower(match[2])); intent.Of(rest) == intent.Change || strings.Contains(rest, "only") {
		return "", ""
	}
	for _, word := range intent.Words(strings.TrimSuffix(r.Request, match[0])) {
		if isCodeName(word) && r.defines(word) {
			if from != "" && from != word {
				return "", ""
			}
			from = word
		}
	}
	if r.defines(match[1]) {
		return "", ""
	}
	return from, match[1]
}

// defines reports whether a file that was found defines a name.
func (r *run) defines(name string) bool {
	return slices.ContainsFunc(r.files, func(f *file) bool {
		return slices.ContainsFunc(strings.Split(f.text, "\n"), func(line string) bool { return definedBy(line) == name })
	})
}

// isCodeName reports whether a word has a capital or an underscore, which words of prose lack.
func isCodeName(word string) bool {
	return strings.ContainsFunc(word, func(c rune) bool { return c == '_' || unicode.IsUpper(c) })
}
