package guided

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/prompt"
)

const (
	maxChoices = 7
	// maxSteps bounds the files of one round, for a request that speaks of several things.
	maxSteps = 3
	// digestTokens is for what a choice shows of each file.
	digestTokens = 130
)

const (
	actionEdit   = "edit"
	actionCreate = "create"
	actionDelete = "delete"
)

var (
	severalThings = regexp.MustCompile(`(?i)\b(and|also|too|both|every\w*|throughout|all|callers?|usages?|mov(e|ing)|et|aussi|tous|toutes|partout)\b`)
	newFile       = regexp.MustCompile(`(?i)\b((new|create an?|add an?|nouveau) (\S+ )?(file|module|script|package|fichier)|(add|write) (\S+ ){0,3}tests?)\b`)
)

// A step is one file to act on.
type step struct {
	Action string `json:"action"`
	// Path is empty in the offer to create a file of the model's naming.
	Path string `json:"path"`
}

// choose has the model say which files to act on, unless the request leaves no choice.
func (r *run) choose(ctx context.Context) ([]step, error) {
	offered, most := r.offers(), 1
	if r.Failure == "" && severalThings.MatchString(r.Request) && !r.onlyCreates(offered) {
		most = maxSteps
	}
	if most == 1 && r.Failure == "" {
		if named := slices.DeleteFunc(slices.Clone(offered), func(s step) bool {
			return s.Action == actionEdit && !r.file(s.Path).isNamed() && r.fileToDelete() == ""
		}); len(named) > 0 {
			offered = named
		}
	}
	if len(offered) == 0 || (len(offered) == 1 && offered[0].Path != "") {
		return offered, nil
	}

	shown := r.failingTests()
	for _, offer := range offered {
		if offer.Action == actionEdit {
			shown = append(shown, quote(offer.Path, r.digest(r.file(offer.Path))))
		}
	}
	which := "Which one file must be changed for this?"
	if most > 1 {
		which = "Which files must be changed for this? Name only those that must."
	}
	var actions []string
	for _, offer := range offered {
		if !slices.Contains(actions, offer.Action) {
			actions = append(actions, offer.Action)
		}
	}
	question := r.question(shown, which+` Answer in JSON: {"files": [{"action": "`+strings.Join(actions, `" or "`)+`", "path": "…"}]}`)
	question.Format = choiceSchema(offered, most)
	var choice struct{ Files []step }
	if err := askJSON(ctx, r.host, question, &choice); err != nil {
		return nil, err
	}
	var steps []step
	for _, chosen := range choice.Files {
		isOffered := slices.Contains(offered, chosen) || (slices.Contains(offered, step{Action: actionCreate}) && chosen.Action == actionCreate && chosen.Path != "")
		if isOffered && len(steps) < most && !slices.ContainsFunc(steps, func(s step) bool { return s.Path == chosen.Path }) {
			steps = append(steps, chosen)
		}
	}
	// A small model names the first file, and stops.
	for _, order := range intent.Orders(r.Request) {
		if f := r.subjectOf(order); f != nil && most > 1 && slices.Contains(offered, step{actionEdit, f.path}) && !slices.ContainsFunc(steps, func(s step) bool { return s.Path == f.path }) {
			steps = append(steps, step{actionEdit, f.path})
		}
	}
	return steps, nil
}

// onlyCreates reports whether the request names a new file and gives no other order, so that "and" lists what the file is to hold.
func (r *run) onlyCreates(offered []step) bool {
	orders := intent.Orders(r.Request)
	return len(orders) <= 1 && !intent.Removes(r.Request) && slices.ContainsFunc(offered, func(s step) bool {
		return s.Action == actionCreate && s.Path != "" && (len(orders) == 0 || strings.Contains(orders[0], s.Path))
	})
}

// subjectOf returns the file that an order names, or else the one that defines what its first words name.
func (r *run) subjectOf(order string) *file {
	const subjectWords = 3
	words := intent.Words(order)
	for _, names := range []func(*file) bool{
		func(f *file) bool { return slices.ContainsFunc(intent.Paths(order), f.isCalled) },
		func(f *file) bool {
			// "Use parse" is about a caller, not about parse.
			return len(words) > 1 && !strings.EqualFold(words[0], "use") && !strings.EqualFold(words[0], "call") &&
				slices.ContainsFunc(words[1:min(len(words), subjectWords)], func(word string) bool { return isCodeName(word) && f.defines(word) })
		},
	} {
		if i := slices.IndexFunc(r.files, names); i >= 0 {
			return r.files[i]
		}
	}
	return nil
}

// offers returns what the model may do. It may delete or create a file only if the request speaks of that.
func (r *run) offers() []step {
	var offered []step
	doomed := r.fileToDelete()
	for _, f := range r.editable() {
		switch {
		case plainPath.MatchString(f.path) && f.isMeantBy(doomed):
			offered = append(offered, step{actionDelete, f.path}, step{actionEdit, f.path})
		case !slices.Contains(f.rewrittenFor, r.Failure):
			offered = append(offered, step{actionEdit, f.path})
		}
	}
	if r.Failure != "" || doomed != "" {
		return offered
	}
	namesNew := false
	for _, name := range intent.Paths(r.Request) {
		isKnown := slices.ContainsFunc(r.files, func(f *file) bool { return f.isCalled(name) })
		if !isKnown && languageOf(name) != "" {
			offered, namesNew = append(offered, step{actionCreate, name}), true
		}
	}
	if !namesNew && (len(r.editable()) == 0 || newFile.MatchString(r.Request)) {
		offered = append(offered, step{Action: actionCreate})
	}
	return offered
}

// isCalled reports whether a name is the file's path, or the end of it.
func (f *file) isCalled(name string) bool { return strings.HasSuffix("/"+f.path, "/"+name) }

// editable returns the files that the model may change. Tests are not among them, unless the request is about those.
func (r *run) editable() []*file {
	files := slices.DeleteFunc(slices.Clone(r.files), func(f *file) bool {
		return f.missing || (f.isTest() && !intent.ChangesTests(r.Request))
	})
	if r.Failure != "" && slices.ContainsFunc(files, r.isImplicated) {
		files = slices.DeleteFunc(files, func(f *file) bool { return !r.isImplicated(f) })
	}
	return files[:min(len(files), maxChoices)]
}

func choiceSchema(offered []step, most int) json.RawMessage {
	var forms []string
	for _, offer := range offered {
		name := `{"type":"string","maxLength":100}`
		if offer.Path != "" {
			name = oneOf([]string{offer.Path})
		}
		forms = append(forms, object(`"action":`+oneOf([]string{offer.Action})+`,"path":`+name, "action", "path"))
	}
	return json.RawMessage(object(fmt.Sprintf(`"files":{"type":"array","minItems":1,"maxItems":%d,"items":{"anyOf":[%s]}}`, most, strings.Join(forms, ",")), "files"))
}

// digest shows what a file defines, and its lines that share words with the request or the failure.
func (r *run) digest(f *file) string {
	if called := r.calledIn(f); called != "" && isSmall(called) {
		return called
	}
	if prompt.EstimateTokens(f.text) <= digestTokens {
		return f.text
	}
	stems := stemsOf(r.Request + " " + r.Failure)
	lines := slices.Collect(strings.Lines(f.text))
	scores, order := make([]int, len(lines)), make([]int, len(lines))
	for i, line := range lines {
		order[i], scores[i] = i, 2*sharedStems(line, stems)
		if indentOf(line) == 0 && definedBy(line) != "" {
			scores[i] += 3
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return scores[b] - scores[a] })
	left := digestTokens
	kept := slices.DeleteFunc(order, func(i int) bool {
		left -= prompt.EstimateTokens(lines[i])
		return left < 0 || scores[i] == 0
	})
	slices.Sort(kept)
	var digest strings.Builder
	for _, i := range kept {
		digest.WriteString(lines[i])
	}
	return digest.String()
}

var wordParts = regexp.MustCompile(`\p{Lu}?\p{Ll}{3,}|\p{Lu}{4,}|\d{2,}`)

// stemsOf returns the starts of a text's longer words, and its numbers.
func stemsOf(text string) map[string]bool {
	const stemLength = 5
	stems := map[string]bool{}
	for _, word := range wordParts.FindAllString(text, -1) {
		if word = strings.ToLower(word); len(word) != 3 || word[0] <= '9' {
			stems[word[:min(len(word), stemLength)]] = true
		}
	}
	return stems
}

func sharedStems(text string, stems map[string]bool) (shared int) {
	for stem := range stemsOf(text) {
		if stems[stem] {
			shared++
		}
	}
	return shared
}

// choosePart returns the part of a long file that is to be written again.
func (r *run) choosePart(ctx context.Context, f *file) (part, error) {
	parts := slices.DeleteFunc(smallParts(f.text), func(p part) bool { return isBlank(p.text) })
	words := intent.Words(r.Request)
	named := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !slices.Contains(words, p.name) })
	if r.Failure == "" && f.reason != event.ChunkUse && len(named) == 1 && isCodeName(named[0].name) {
		return named[0], nil
	}
	const maxParts = 12
	stems := stemsOf(r.Request + " " + r.Failure)
	slices.SortStableFunc(parts, func(a, b part) int { return sharedStems(b.text, stems) - sharedStems(a.text, stems) })
	parts = parts[:min(len(parts), maxParts)]
	headings := make([]string, len(parts))
	for i, p := range parts {
		headings[i] = p.heading()
	}
	question := r.question([]string{quote(f.path, strings.Join(headings, "\n"))}, `Which part of the file must be changed for this? Answer in JSON with its first line: {"part": "…"}`)
	question.Format = json.RawMessage(object(`"part":`+oneOf(headings), "part"))
	var choice struct{ Part string }
	err := askJSON(ctx, r.host, question, &choice)
	if i := slices.Index(headings, choice.Part); i >= 0 {
		return parts[i], err
	}
	return part{}, err
}
