package guided

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/prompt"
)

var (
	testFile = regexp.MustCompile(`(?i)(^|/)(tests?|__tests__|spec|testdata)/|(^|/)(test_[^/]*|conftest\.py)$|[._](test|spec)\.\w+$`)
	// readNote is what read_file adds to a part of a file.
	readNote = regexp.MustCompile(`(?m)^\[(Lines? \d|The file |The notebook )[^\n]*\]\z`)
	// nextOffset is where that note says that the file goes on.
	nextOffset = regexp.MustCompile(`For more, use offset (\d+)\.`)
	// mendedPath is what it adds if it read a file of a like name instead.
	mendedPath = regexp.MustCompile(`(?m)^\[There is no [^\n]*\]\z`)
	// comment needs the space, which #include and //go:build lack.
	comment = regexp.MustCompile(`^\s*(?://|#) `)
	// plainPath needs no quoting in any shell.
	plainPath = regexp.MustCompile(`^\w[\w./-]*$`)
)

// A file is what a run knows of one.
type file struct {
	path string
	// reason is why it was first found.
	reason event.ChunkReason
	// text is the whole file if whole is set, and else some lines from line start on.
	text  string
	whole bool
	start int
	// missing is set for a file that is yet to be created, or was deleted.
	missing bool
	// original is the text before the first change, and nil until then.
	original *string
	// tried holds each text that the file has had, so that no attempt goes back to one.
	tried []string
	// rewrittenFor holds the failures for which it was written again. The request itself counts as an empty one.
	rewrittenFor []string
}

func (f *file) isChanged() bool { return f.original != nil && (*f.original != f.text || f.missing) }
func (f *file) isTest() bool    { return testFile.MatchString(f.path) }
func (f *file) isProse() bool {
	return slices.Contains([]string{".md", ".mdx", ".rst", ".txt"}, path.Ext(f.path))
}

// isNamed reports whether the request names the file, or something that it defines.
func (f *file) isNamed() bool {
	return f.reason == event.ChunkNamed || f.reason == event.ChunkDefinition
}

func (f *file) set(text string) {
	if f.original == nil {
		f.original, f.tried = new(f.text), []string{f.text}
	}
	f.text, f.tried = text, append(f.tried, text)
}

// file returns the file at a path, which it adds if it is new to the run.
func (r *run) file(path string) *file {
	if i := slices.IndexFunc(r.files, func(f *file) bool { return f.path == path }); i >= 0 {
		return r.files[i]
	}
	r.files = append(r.files, &file{path: path})
	return r.files[len(r.files)-1]
}

// find adds the files that a text is about.
func (r *run) find(ctx context.Context, text string) error {
	chunks, err := r.host.Find(ctx, text)
	for _, chunk := range chunks {
		if f := r.file(chunk.Path); f.reason == "" && f.original == nil {
			f.reason, f.text, f.whole, f.start = chunk.Reason, prompt.PlainText(chunk.Text), chunk.Whole, chunk.Start
		}
	}
	return err
}

// A page is what one call of read_file gives.
type page struct {
	text string
	// whole is set if that is all of the file. Next is the line at which the file goes on, or 0.
	whole bool
	next  int
}

// read returns the page that begins at a line, or nil if the file cannot be read.
func (r *run) read(ctx context.Context, f *file, from int) (*page, error) {
	args := map[string]any{"path": f.path}
	if from > 1 {
		args["offset"] = from
	}
	read, err := r.host.Call(ctx, "read_file", args)
	if err != nil || read.Status != event.StatusOK || mendedPath.MatchString(read.Output) {
		return nil, err
	}
	note := readNote.FindString(read.Output)
	p := &page{text: strings.TrimSuffix(read.Output, note), whole: !strings.HasPrefix(note, "[Line")}
	if match := nextOffset.FindStringSubmatch(note); match != nil {
		p.next, _ = strconv.Atoi(match[1]) // They are digits.
	}
	return p, nil
}

// load reads as much of a file as the window takes, around the lines that were found.
func (r *run) load(ctx context.Context, f *file) error {
	const linesAbove = 150
	if f.whole || f.missing || f.original != nil {
		return nil
	}
	from := 1
	if f.start > 2*linesAbove {
		from = f.start - linesAbove
	}
	p, err := r.read(ctx, f, from)
	// In a small window, the page may end before the lines that were found do.
	if p != nil && p.next > 0 && from < f.start && p.next <= f.start+strings.Count(f.text, "\n") {
		p, err = r.read(ctx, f, f.start)
	}
	if p == nil {
		f.missing = f.reason == ""
		return err
	}
	f.text, f.whole = p.text, p.whole
	// A function whose end is on the next page would get a second end.
	if functions := functionsIn(p.text); p.next > 0 && len(functions) > 1 {
		f.text = join(functions[:len(functions)-1])
	}
	return nil
}

func (r *run) hasChanged() bool { return slices.ContainsFunc(r.files, (*file).isChanged) }

// texts returns the text of each file that differs from its original.
func (r *run) texts() map[*file]string {
	texts := map[*file]string{}
	for _, f := range r.files {
		if f.isChanged() {
			texts[f] = f.text
		}
	}
	return texts
}

// restore goes back to what [run.texts] returned, in each file that it can.
func (r *run) restore(ctx context.Context, texts map[*file]string) error {
	for _, f := range r.files {
		text, wasChanged := texts[f]
		if !wasChanged && f.original != nil {
			text = *f.original
		}
		if f.original != nil && text != f.text {
			if err := r.save(ctx, f, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// try saves a text that the file has not had yet. A new comment alone is no change, unless the request may mean one.
func (r *run) try(ctx context.Context, f *file, text string) error {
	commentsCount := f.missing || f.isProse() || intent.MayConcernComments(r.Request)
	lines := func(text string) []string {
		return slices.DeleteFunc(significantLines(text), func(line string) bool { return !commentsCount && comment.MatchString(line) })
	}
	isSame := func(other string) bool { return slices.Equal(lines(text), lines(other)) }
	if isSame(f.text) || slices.ContainsFunc(f.tried, isSame) {
		return nil
	}
	return r.save(ctx, f, text)
}

func significantLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), isBlank)
}

// save makes the call that gives a file a new text.
func (r *run) save(ctx context.Context, f *file, text string) error {
	tool, args := "write_file", map[string]string{"path": f.path, "content": text}
	if f.text != "" || (!f.whole && !f.missing) { // A part is never written in place of the file.
		oldString, newString := difference(f.text, text)
		tool, args = "edit_file", map[string]string{"path": f.path, "old_string": oldString, "new_string": newString}
	}
	outcome, err := r.host.Call(ctx, tool, args)
	if err != nil || outcome.Status != event.StatusOK {
		return err
	}
	f.set(text)
	f.whole, f.missing = f.whole || f.missing, false
	return nil
}

// remove deletes a file with a command, since no tool does.
func (r *run) remove(ctx context.Context, f *file) error {
	outcome, err := r.host.Call(ctx, "run_command", map[string]string{"command": "rm " + f.path})
	if err != nil || outcome.Status != event.StatusOK {
		return err
	}
	f.set("")
	f.missing = true
	return nil
}
