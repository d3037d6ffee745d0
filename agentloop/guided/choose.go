package guided

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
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
	severalThings = regexp.MustCompile(`(?i)\b(and|also|too|both|every\w*|all|callers?|usages?|mov(e|ing)|et|aussi|tous|toutes|partout)\b`)
	newFile       = regexp.MustCompile(`(?i)\b((new|create an?|add an?|nouveau) (\S+ )?(file|module|script|package|fichier)|(add|write) (\S+ ){0,3}tests?)\b`)
	// wholeFile matches up to the end of a verb's object, if that is a file and not something in one.
	wholeFile = regexp.MustCompile(`(?i)\b(?:delete|remove|drop|get rid of|supprime[rz]?) (?:(?:the|this|that|old|unused|obsolete|legacy|dead|le) )*` +
		`(?:(?:\S+ ){0,2}?(?:file|module|script|fichier)\b|[\x60@"']?[\w./-]+\.[a-z]\w{0,5}\b)`)
)

// A step is one file to act on.
type step struct {
	Action string `json:"action"`
	// Path is empty in the offer to create a file of the model's naming.
	Path string `json:"path"`
}

// choose has the model say which files to act on, unless the request leaves no choice.
func (r *run) choose(ctx context.Context, round int) ([]step, error) {
	offered, most := r.offers(), 1
	if r.Failure == "" && severalThings.MatchString(r.Request) {
		most = maxSteps
	}
	if round == 0 && most == 1 && r.Failure == "" {
		if named := slices.DeleteFunc(slices.Clone(offered), func(s step) bool { return s.Action == actionEdit && !r.file(s.Path).isNamed() }); len(named) > 0 {
			offered = named
		}
	}
	if len(offered) == 0 || (len(offered) == 1 && offered[0].Path != "") {
		return offered, nil
	}

	var shown []string
	for _, offer := range offered {
		if offer.Action != actionCreate {
			shown = append(shown, quote(offer.Path, r.digest(r.file(offer.Path))))
		}
	}
	which := "Which one file must be changed for this?"
	if most > 1 {
		which = "Which files must be changed for this? Name only those that must."
	}
	question := r.question(shown, which+` Answer in JSON: {"files": [{"action": "edit", "path": "…"}]}`)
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
	return steps, nil
}

// offers returns what the model may do. It may delete or create a file only if the request speaks of that.
func (r *run) offers() []step {
	var offered []step
	deletion := wholeFile.FindString(r.Request)
	deletesNamed := len(intent.Paths(deletion)) > 0
	for _, f := range r.files {
		isObject := deletion != "" && !f.missing && plainPath.MatchString(f.path) && f.original == nil && r.Failure == ""
		switch {
		case isObject && deletesNamed && strings.HasSuffix(deletion, path.Base(f.path)):
			offered = append(offered, step{actionDelete, f.path})
		case f.missing, f.fruitless > 1, f.isTest() && !intent.ChangesTests(r.Request), len(offered) >= maxChoices:
		case isObject && !deletesNamed:
			offered = append(offered, step{actionDelete, f.path}, step{actionEdit, f.path})
		default:
			offered = append(offered, step{actionEdit, f.path})
		}
	}
	if r.Failure != "" {
		return offered
	}
	namesNew := false
	for _, name := range intent.Paths(r.Request) {
		isKnown := slices.ContainsFunc(r.files, func(f *file) bool { return f.path == name || strings.HasSuffix(f.path, "/"+name) })
		if !isKnown && languageOf(name) != "" {
			offered, namesNew = append(offered, step{actionCreate, name}), true
		}
	}
	if !namesNew && (len(offered) == 0 || newFile.MatchString(r.Request)) {
		offered = append(offered, step{Action: actionCreate})
	}
	return offered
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
	if prompt.EstimateTokens(f.text) <= digestTokens {
		return f.text
	}
	stems := stemsOf(r.Request + " " + r.Failure)
	lines := slices.Collect(strings.Lines(f.text))
	scores, order := make([]int, len(lines)), make([]int, len(lines))
	for i, line := range lines {
		order[i] = i
		for stem := range stemsOf(line) {
			if stems[stem] {
				scores[i] += 2
			}
		}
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

// chooseParts returns the parts of a long file that are to be written again.
func (r *run) chooseParts(ctx context.Context, f *file, round int) ([]part, error) {
	parts := slices.DeleteFunc(smallParts(f.text), func(p part) bool { return isBlank(p.text) })
	words := intent.Words(r.Request)
	named := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !slices.Contains(words, p.name) })
	if round == 0 && f.reason != event.ChunkUse && len(named) == 1 && isCodeName(named[0].name) {
		return named, nil
	}
	const maxParts = 40
	parts = parts[:min(len(parts), maxParts)]
	headings := make([]string, len(parts))
	var digest strings.Builder
	for i, p := range parts {
		headings[i] = p.heading()
		digest.WriteString(headings[i] + "\n")
	}
	shown := f.text
	if prompt.EstimateTokens(shown) > 3*maxPartTokens {
		shown = digest.String()
	}
	question := r.question([]string{quote(f.path, shown)}, `Which part of the file must be changed for this? Answer in JSON with its first line: {"part": "…"}`)
	question.Format = json.RawMessage(object(`"part":`+oneOf(headings), "part"))
	var choice struct{ Part string }
	err := askJSON(ctx, r.host, question, &choice)
	if i := slices.Index(headings, choice.Part); i >= 0 {
		return parts[i : i+1], err
	}
	return nil, err
}
