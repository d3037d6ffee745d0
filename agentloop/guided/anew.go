package guided

import (
	"context"
	"path"
	"slices"
	"strings"

	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/prompt"
)

// A suspect is a function in which the fault may lie.
type suspect struct {
	file *file
	part
	suspicion int
}

// suspects returns the functions that were just changed, or else those that the failing tests reach, the likeliest first.
func (r *run) suspects() []suspect {
	var found []suspect
	passing := r.passingTests()
	for _, f := range r.editable() {
		for _, p := range functionsIn(f.text) {
			isReached := slices.Contains(r.called, p.name) || slices.Contains(intent.Words(r.Request), p.name)
			if r.ownFault {
				isReached = f.isChanged() && !strings.Contains(*f.original, strings.TrimSpace(p.text))
			}
			if isReached && isSmall(p.text) && !isBlank(bodyOf(p.text)) && !container.MatchString(p.heading()) {
				found = append(found, suspect{f, p, r.suspicion(f, p, passing)})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b suspect) int { return b.suspicion - a.suspicion })
	return found
}

// passingTests returns the source of the tests that were found, and that the failure does not name.
func (r *run) passingTests() string {
	var passing []part
	for _, f := range r.files {
		if f.isTest() {
			passing = append(passing, slices.DeleteFunc(functionsIn(f.text), func(p part) bool { return !isTestCase(p) || prompt.NamesFailure(r.Failure, p.name) })...)
		}
	}
	return join(passing)
}

// suspicion weighs what the request and the failure name, against what passing tests also call.
func (r *run) suspicion(f *file, function part, passingTests string) int {
	score := min(len(significantLines(bodyOf(function.text))), 3)
	if slices.Contains(intent.Words(r.Request), function.name) || strings.Contains(r.Request, path.Base(f.path)) {
		score += 4
	}
	if strings.Contains(strings.ToLower(r.Failure), strings.ToLower(function.name)) {
		score += 3
	}
	if strings.Contains(passingTests, function.name+"(") {
		score--
	}
	return score
}

// writeAnew has the model write a function without sight of its body, which it would copy, fault and all.
// A small model can seldom say what is wrong with code, but often writes the same code right.
// It returns texts for the file: first with only the lines that came out a little different, then with the whole function.
func (r *run) writeAnew(ctx context.Context, s suspect) ([]string, error) {
	opening, body := openingOf(s.text), significantLines(bodyOf(s.text))
	masked := opening + body[0][:indentOf(body[0])] + "...\n"
	// The shape of a returned record cannot be guessed.
	if last := slices.IndexFunc(body, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "return {") }); last > 0 {
		masked += strings.Join(body[last:], "\n") + "\n"
	} else if end := body[len(body)-1]; continuation.MatchString(end) {
		masked += end + "\n"
	}
	shown := append(r.failingTests(), quote(s.file.path, prompt.Clip(replaceLines(s.file.text, s.text, masked+"\n"), shownTokens, "")))
	if r.ownFault {
		shown = append(shown, "Request: "+r.Request)
	}
	question := r.plainQuestion(append(shown, "The body of "+s.name+" is missing. Write the complete "+s.name+", and nothing else."))
	written, err := r.askCode(ctx, question, s.file, opening)
	parts := functionsIn(written)
	at := slices.IndexFunc(parts, func(p part) bool { return p.name == s.name })
	if err != nil || at < 0 || bodyOf(parts[at].text) == "" {
		return nil, err
	}
	fresh := withMarginsOf(s.text, parts[at].text)
	return []string{
		replaceLines(s.file.text, s.text, withNearLines(s.text, fresh)),
		replaceLines(s.file.text, s.text, fresh),
	}, nil
}

// withNearLines replaces each line of old that fresh lacks with the line of fresh that is nearly the same, if there is one.
func withNearLines(old, fresh string) string {
	const leastShared = 0.7
	lines := slices.Collect(strings.Lines(old))
	for i, line := range lines {
		code, best := strings.TrimSpace(line), leastShared
		if strings.Contains(fresh, code) || leader.MatchString(line) {
			continue
		}
		for other := range strings.Lines(fresh) {
			if other = strings.TrimSpace(other); !strings.Contains(old, other) && likeness(code, other) > best {
				lines[i], best = strings.Replace(line, code, other, 1), likeness(code, other)
			}
		}
	}
	return strings.Join(lines, "")
}

// likeness is the share of the longer line that lies in the start and the end which both have.
// Lines with the same words in any order, such as a comparison that is turned round, are wholly alike.
func likeness(a, b string) float64 {
	sorted := func(line string) []string { return slices.Sorted(slices.Values(intent.Words(line))) }
	if words := sorted(a); len(words) > 1 && slices.Equal(words, sorted(b)) {
		return 1
	}
	head, tail := commonEnds([]byte(a), []byte(b))
	return float64(head+tail) / float64(max(len(a), len(b)))
}

func bodyOf(function string) string {
	return strings.TrimRight(strings.TrimPrefix(function, openingOf(function)), " \t\n")
}
