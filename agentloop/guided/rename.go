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

const (
	// maxRenamedFiles is where a name is too common to be replaced unseen.
	maxRenamedFiles = 30
	// maxPages bounds the reads of one file.
	maxPages = 20
	// renamedLines is the most that one edit of a rename spans, in a file of several pages.
	renamedLines = 40
)

var (
	grepPath = regexp.MustCompile(`(?m)^([^\s:][^:\n]*):\d+:`)
	// grepCut is what grep adds if it does not show every match.
	grepCut = regexp.MustCompile(`(?m)^\[(Cut at|.*Stopped after) \d[^\n]*\]\z`)
	// compoundName matches no word of prose, even at the start of a sentence.
	compoundName = regexp.MustCompile(`\p{Ll}\p{Lu}|\pL_\pL|\p{Ll}\d`)
)

// rename replaces a name in every file, if that is the request and the name is nowhere an ordinary word.
// A model that copies each file for this is slower, and misses places.
// If the old name has to stay anywhere, the error is [ErrNotDone].
func (r *run) rename(ctx context.Context) error {
	from, to, err := r.renaming(ctx)
	if from == "" {
		return err
	}
	name := regexp.MustCompile(`\b` + from + `\b`)
	var files []*file
	for {
		found, err := r.host.Call(ctx, "grep", map[string]string{"pattern": name.String()})
		if err != nil || (found.Status != event.StatusOK && len(files) == 0) {
			return err
		}
		isCut := grepCut.MatchString(found.Output)
		if !isCodeName(from) && (isCut || !isOnlyCalled(from, found.Output)) {
			return nil
		}
		done := len(files)
		for _, match := range grepPath.FindAllStringSubmatch(found.Output, -1) {
			if f := r.file(match[1]); !slices.Contains(files, f) {
				files = append(files, f)
			}
		}
		if len(files) > maxRenamedFiles || found.Status != event.StatusOK || (isCut && len(files) == done) {
			return ErrNotDone
		}
		for _, f := range files[done:] {
			if err := r.renameIn(ctx, f, name, to); err != nil {
				return err
			}
		}
		if isCut {
			continue
		}
		if slices.ContainsFunc(files, func(f *file) bool { return !f.whole || name.MatchString(f.text) }) {
			return ErrNotDone
		}
		return nil
	}
}

// renameIn replaces a name in all of a file, if it can read all of it.
func (r *run) renameIn(ctx context.Context, f *file, name *regexp.Regexp, to string) error {
	text, pages := "", 0
	for from := 1; !f.whole; pages++ {
		p, err := r.read(ctx, f, from)
		if p == nil || pages == maxPages {
			return err
		}
		if text, from = text+p.text, p.next; from == 0 {
			f.text, f.whole = text, true
		}
	}
	if pages <= 1 {
		return r.try(ctx, f, name.ReplaceAllLiteralString(f.text, to))
	}
	// One edit from the first place to the last could outgrow the window.
	for lines := range slices.Chunk(slices.Collect(strings.Lines(text)), renamedLines) {
		old := strings.Join(lines, "")
		if !name.MatchString(old) {
			continue
		}
		if err := r.try(ctx, f, replaceLines(f.text, old, name.ReplaceAllLiteralString(old, to))); err != nil {
			return err
		}
	}
	return nil
}

// renaming returns the two names, if the request only renames something which the project defines.
func (r *run) renaming(ctx context.Context) (from, to string, err error) {
	var defined, others []string
	for _, word := range intent.Words(r.Request) {
		switch {
		case slices.Contains(defined, word), slices.Contains(others, word):
		case r.defines(word), r.hasField(word):
			defined = append(defined, word)
		default:
			others = append(others, word)
		}
	}
	if slices.ContainsFunc(defined, isCodeName) {
		defined = slices.DeleteFunc(defined, func(word string) bool { return !isCodeName(word) })
	}
	switch {
	case !intent.MayOnlyRename(r.Request), len(defined) == 0, len(others) == 0:
		return "", "", nil
	case intent.Renames(r.Request):
		return r.askNames(ctx, defined, others)
	}
	fresh := slices.DeleteFunc(others, func(word string) bool {
		return !compoundName.MatchString(word) || slices.ContainsFunc(r.files, func(f *file) bool { return strings.Contains(f.path+f.text, word) })
	})
	if len(defined) != 1 || len(fresh) != 1 {
		return "", "", nil
	}
	// One known name beside one new name may be a rename in other words: "getData is too vague, go with loadOrders".
	from, to = defined[0], fresh[0]
	renames := "rename " + from + " to " + to
	if wanted, err := askWanted(ctx, r.host, r.Request, "change what "+from+" does", "add "+to+" beside "+from, renames); wanted != renames {
		return "", "", err
	}
	return from, to, nil
}

// askNames has the model pick the old name among the defined words, and the new one among the others.
func (r *run) askNames(ctx context.Context, defined, others []string) (from, to string, err error) {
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

// isOnlyCalled reports whether a name stands nowhere in some lines but in calls, definitions and lists of imports or exports.
func isOnlyCalled(name, lines string) bool {
	uses := regexp.MustCompile(`[^.\w]` + name + `\(|(?:import|export \{|exports = \{|const \{)[\w, {]*\b` + name + `\b`)
	return !regexp.MustCompile(`\b` + name + `\b`).MatchString(uses.ReplaceAllString(lines, " "))
}

// hasField reports whether a file that was found sets a field or a key of this name.
func (r *run) hasField(name string) bool {
	sets := regexp.MustCompile(`[{,]\s*"?` + name + `"?:|\.` + name + ` = `)
	return isCodeName(name) && slices.ContainsFunc(r.files, func(f *file) bool { return sets.MatchString(f.text) })
}

// defines reports whether a file that was found defines a name.
func (r *run) defines(name string) bool {
	return slices.ContainsFunc(r.files, func(f *file) bool { return f.defines(name) })
}

func (f *file) defines(name string) bool {
	return slices.ContainsFunc(strings.Split(f.text, "\n"), func(line string) bool { return definedBy(line) == name })
}

// isCodeName reports whether a word has a capital, a digit or an underscore, which words of prose lack.
func isCodeName(word string) bool {
	return strings.ContainsFunc(word, func(c rune) bool { return c == '_' || unicode.IsUpper(c) || unicode.IsDigit(c) })
}
