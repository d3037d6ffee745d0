package guided

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/prompt"
)

const (
	// shownTokens is the most that is shown of the file to write, and relatedTokens of the others beside it.
	shownTokens, relatedTokens = 1200, 700
	warningTokens              = 60
)

const shortFence = "```"

var packageLine = regexp.MustCompile(`(?m)^package [\w.]+;?\n`)

// rewrite has the model write a small file again, or a part of a long one.
func (r *run) rewrite(ctx context.Context, f *file) error {
	f.rewrittenFor = append(f.rewrittenFor, r.Failure)
	if err := r.load(ctx, f); err != nil {
		return err
	}
	text, err := r.draft(ctx, f)
	if err != nil {
		return err
	}
	return r.try(ctx, f, text)
}

// redo has the model start again from the files as they were, warned of what its first change broke.
func (r *run) redo(ctx context.Context) error {
	warned := *r
	warned.Failure = ""
	warned.Request += "\nTake care that the change does not cause this error:\n" + prompt.Head(prompt.Failures(r.Failure), warningTokens)
	for _, f := range r.files {
		if !f.isChanged() || f.missing || !r.isBlamed(f) {
			continue
		}
		asItWas := *f
		asItWas.text, asItWas.missing = *f.original, *f.original == ""
		text, err := warned.draft(ctx, &asItWas)
		if err != nil || text == "" {
			return err
		}
		return r.try(ctx, f, text)
	}
	return nil
}

// draft returns the text that the model gives a file. That is the present one if its answer is of no use.
func (r *run) draft(ctx context.Context, f *file) (string, error) {
	old, opening := f.text, ""
	if prompt.EstimateTokens(old) > shownTokens {
		chosen, err := r.choosePart(ctx, f)
		if old = chosen.text; old == "" {
			return f.text, err
		}
	}
	shown, order := append(r.related(f), quote(f.path, old)), "Write "+f.path+" again, in full, with this change. Keep everything else exactly as it is."
	switch isWhole := f.whole && isSmall(f.text); {
	case f.missing:
		shown, order, opening = r.related(f), "Write the new file "+f.path+". Put only the new code in it, and repeat nothing from the other files.", r.packageClause(f)
	case isWhole && r.Failure != "":
		order = "There is a bug in " + f.path + ". Write " + f.path + " again with the bug fixed, so that the tests pass."
	case isSmall(old) && !isWhole:
		order = "Write only this part of " + f.path + " again, with the change that is needed."
	case !isWhole:
		order = "Write only the function of " + f.path + " that must change, or the new one. Do not repeat the rest of the file."
	}
	written, err := r.askCode(ctx, r.question(shown, order), f, opening)
	if !isCodeFor(old, written) {
		return f.text, err
	}
	merged := merge(old, r.withoutStrays(f, written), r.mayGo)
	if r.dropsText(f, old, merged) {
		return f.text, nil
	}
	return replaceLines(f.text, old, merged), nil
}

// dropsText reports whether a model wrote only some of a text that has no definitions by which to merge it, such as a README.
func (r *run) dropsText(f *file, old, merged string) bool {
	const spareLines = 2
	if !f.isProse() && slices.ContainsFunc(split(old), func(p part) bool { return p.name != "" }) {
		return false
	}
	had, has := len(significantLines(old)), len(significantLines(merged))
	return has < had-spareLines && (!intent.Shortens(r.Request) || has < had/2)
}

// packageClause returns the line with which a new file must begin, if the files beside it have one.
func (r *run) packageClause(created *file) string {
	for _, f := range r.files {
		if path.Dir(f.path) == path.Dir(created.path) && path.Ext(f.path) == path.Ext(created.path) && !f.isTest() {
			if clause := packageLine.FindString(f.text); clause != "" {
				return clause + "\n"
			}
		}
	}
	return ""
}

// askCode returns the block of code that answers a question and begins with opening, or nothing if the reply was cut.
func (r *run) askCode(ctx context.Context, question Question, f *file, opening string) (string, error) {
	fence := prompt.FenceFor(f.text)
	if f.isProse() {
		fence = prompt.FenceFor(f.text + "\n" + shortFence) // The change may add a block of code.
	}
	question.Prefill, question.Stop = fence+languageOf(f.path)+"\n"+opening, []string{"\n" + fence + "\n"}
	reply, complete, err := r.host.Ask(ctx, question)
	if !complete {
		return "", err
	}
	code := codeIn(reply, fence)
	// A model may close the longer fence with a short one, and chat on.
	if f.isProse() && strings.Count("\n"+code, "\n"+shortFence)%2 == 1 {
		code = code[:strings.LastIndex("\n"+code, "\n"+shortFence)]
	}
	// Models like to head a file with its name.
	if first, rest, _ := strings.Cut(code, "\n"); leader.MatchString(first) && strings.HasSuffix(first, path.Base(f.path)) && !strings.Contains(f.text, first) {
		code = rest
	}
	if !strings.Contains(code, strings.TrimSpace(opening)) {
		code = opening + code
	}
	return code, nil
}

// withoutStrays drops what the model copied into a file from another that it was shown.
func (r *run) withoutStrays(target *file, written string) string {
	if intent.Removes(r.Request) {
		return written // A definition may be meant to move.
	}
	return join(slices.DeleteFunc(split(written), func(p part) bool {
		return p.name != "" && !target.defines(p.name) && slices.ContainsFunc(r.files, func(f *file) bool {
			return f.path != target.path && slices.ContainsFunc(split(f.text), func(other part) bool {
				return other.heading() == p.heading() && bodyOf(other.text) != ""
			})
		})
	}))
}

// mayGo reports whether the request could mean a part to disappear.
func (r *run) mayGo(p part) bool {
	name := p.name
	if name == "" {
		return intent.Removes(r.Request) && sharedStems(p.heading(), stemsOf(r.Request)) > 0
	}
	taken := intent.TakenAway(r.Request)
	stems := stemsOf(taken)
	for stem := range stemsOf(name) {
		if !stems[stem] {
			return false
		}
	}
	return len(stemsOf(name)) > 0 || slices.Contains(intent.Words(taken), name)
}

// related quotes the files that a change must agree with: the failing tests, those that were changed, then those that are named.
func (r *run) related(target *file) []string {
	shown, left := r.failingTests(), relatedTokens
	for _, wanted := range []func(*file) bool{
		(*file).isChanged,
		func(f *file) bool {
			return f.original == nil && (f.isNamed() || target.missing) && (!f.isTest() || target.isTest()) && r.Failure == ""
		},
	} {
		for _, f := range r.files {
			text := r.namedIn(f, target)
			if size := prompt.EstimateTokens(text); f.path != target.path && wanted(f) && size > 0 && size <= left {
				shown, left = append(shown, quote(f.path, text)), left-size
			}
		}
	}
	return shown
}

// namedIn returns the definitions in a file that the request names, if that is why the file was found, and else all of it.
func (r *run) namedIn(f, target *file) string {
	words := intent.Words(r.Request)
	named := slices.DeleteFunc(split(f.text), func(p part) bool { return !slices.Contains(words, p.name) })
	if f.reason != event.ChunkDefinition || len(named) == 0 || target.isTest() {
		return f.text
	}
	return join(named)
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
