package guided

import (
	"context"
	"encoding/json"
	"strings"

	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/prompt"
)

// linesTokens is for the code from which one line is to be chosen.
const linesTokens = 900

// A place is a line of a file, counted from 0.
type place struct {
	file *file
	line int
}

// changeLine has the model say what is wrong, choose one line, and write what is to replace it.
// A model that copied a whole file unchanged cannot do that here.
func (r *run) changeLine(ctx context.Context) error {
	if r.fileToDelete() != "" {
		return nil
	}
	shown, left := r.failingTests(), linesTokens
	places := map[string]place{}
	var choices []string
	for _, f := range r.editable() {
		if left -= prompt.EstimateTokens(f.text); left < 0 || f.text == "" {
			left += prompt.EstimateTokens(f.text)
			continue
		}
		shown = append(shown, quote(f.path, f.text))
		for i, line := range strings.Split(f.text, "\n") {
			code := strings.TrimSpace(line)
			if _, known := places[code]; !known && len(intent.Words(code)) > 0 && !leader.MatchString(code) && !strings.HasPrefix(code, `"""`) {
				places[code], choices = place{f, i}, append(choices, code)
			}
		}
	}
	if len(choices) == 0 {
		return nil
	}
	question := r.question(shown, `One line must change. Answer in JSON: {"reason": "one short sentence", "wrong_line": "…", "corrected_line": "…"}`)
	question.Format = json.RawMessage(object(
		`"reason":{"type":"string","maxLength":240},"wrong_line":`+oneOf(choices)+`,"corrected_line":{"type":"string"}`, "reason", "wrong_line", "corrected_line"))
	var fix struct {
		Wrong     string `json:"wrong_line"`
		Corrected string `json:"corrected_line"`
	}
	err := askJSON(ctx, r.host, question, &fix)
	at, known := places[strings.TrimSpace(fix.Wrong)]
	if err != nil || !known || isBlank(fix.Corrected) || openBrackets(fix.Corrected) != openBrackets(fix.Wrong) || definedBy(fix.Corrected) != definedBy(fix.Wrong) {
		return err
	}
	lines := strings.Split(at.file.text, "\n")
	indent := lines[at.line][:indentOf(lines[at.line])]
	lines[at.line] = indent + strings.ReplaceAll(strings.TrimSpace(fix.Corrected), "\n", "\n"+indent)
	return r.try(ctx, at.file, strings.Join(lines, "\n"))
}

func openBrackets(code string) (open int) {
	for _, c := range code {
		if strings.ContainsRune("([{", c) {
			open++
		} else if strings.ContainsRune(")]}", c) {
			open--
		}
	}
	return open
}
