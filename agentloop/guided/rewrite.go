package guided

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/prompt"
)

// relatedTokens is for the other files that are shown beside the one to write.
const relatedTokens = 700

const diagnosisTokens = 90

// rewrite has the model write a small file again, or a part of a long one. It reports whether the file changed.
func (r *run) rewrite(ctx context.Context, f *file, round int) (changed bool, err error) {
	if err := r.load(ctx, f); err != nil {
		return false, err
	}
	parts := []part{{text: f.text}}
	if !f.missing && (!f.whole || !isSmall(f.text)) {
		if parts, err = r.chooseParts(ctx, f, round); err != nil {
			return false, err
		}
	}
	text := f.text
	for _, p := range parts {
		written, err := r.write(ctx, f, p.text)
		if err != nil {
			return false, err
		}
		if isCodeFor(p.text, written) {
			text = strings.Replace(text, p.text, merge(p.text, written, r.mayGo), 1)
		}
	}
	if changed, err = r.save(ctx, f, text); !changed {
		f.fruitless++
	}
	return changed, err
}

// mayGo reports whether the request could mean a definition to disappear.
func (r *run) mayGo(name string) bool {
	if !intent.Removes(r.Request) && !intent.Renames(r.Request) {
		return false
	}
	stems := stemsOf(r.Request)
	for stem := range stemsOf(name) {
		if !stems[stem] {
			return false
		}
	}
	return len(stemsOf(name)) > 0 || slices.Contains(intent.Words(r.Request), name)
}

// write returns the model's new version of old, or nothing if its reply was cut.
func (r *run) write(ctx context.Context, f *file, old string) (string, error) {
	shown, order := r.related(f), "Write the new file "+f.path+"."
	if !f.missing {
		shown = append(shown, quote(f.path, old))
		order = fmt.Sprintf("Write %s again, in full, with this change. Keep everything else exactly as it is.", f.path)
	}
	if old != f.text {
		order = "Write only this part of " + f.path + " again, with this change. Keep the rest of the part exactly as it is."
	}
	question := r.question(shown, order)
	if r.Failure != "" || f.fruitless > 0 {
		// Asked outright, a small model copies the fault along with the rest.
		diagnosis := r.question(shown, "Say in one or two sentences which line of "+f.path+" is wrong, and what it should be.")
		diagnosis.Stop, diagnosis.MaxTokens = []string{"```"}, diagnosisTokens
		cause, _, err := r.host.Ask(ctx, diagnosis)
		if err != nil {
			return "", err
		}
		question.Messages = append(diagnosis.Messages, prompt.Message{Role: prompt.RoleAssistant, Text: cause}, prompt.Message{Role: prompt.RoleUser, Text: order})
	}
	fence := prompt.FenceFor(old)
	question.Prefill, question.Stop = fence+languageOf(f.path)+"\n", []string{"\n" + fence + "\n"}
	reply, complete, err := r.host.Ask(ctx, question)
	if !complete {
		return "", err
	}
	return codeIn(reply, fence), err
}

// related quotes the files that a change must agree with: those that were changed, then those that are named.
func (r *run) related(target *file) []string {
	var shown []string
	left := relatedTokens
	for _, wanted := range []func(*file) bool{
		(*file).isChanged,
		func(f *file) bool {
			return f.original == nil && f.isNamed() && (!f.isTest() || target.isTest()) && r.Failure == ""
		},
	} {
		for _, f := range r.files {
			if size := prompt.EstimateTokens(f.text); f != target && wanted(f) && size > 0 && size <= left {
				shown, left = append(shown, quote(f.path, f.text)), left-size
			}
		}
	}
	return shown
}

// isCodeFor tells code from the prose of a model that did not begin its reply as asked.
func isCodeFor(old, written string) bool {
	lines := slices.Collect(strings.Lines(written))
	isKept := func(line string) bool {
		return !isBlank(line) && (strings.Contains(old, strings.TrimSpace(line)) || definedBy(line) != "")
	}
	isShort := strings.Count(old, "\n") < 3
	return slices.ContainsFunc(lines, isKept) || (isShort && !isBlank(written) && !strings.HasSuffix(strings.TrimSpace(written), ":"))
}
