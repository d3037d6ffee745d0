package textcall

import "strings"

const thinkStart, thinkEnd = "<think>", "</think>"

// CutThinking splits a finished text at a lone </think>, which a model writes when its
// template wrote the <think>. A tag that is quoted, or is a word in a sentence, stays text.
func CutThinking(text string) (thinking, answer string) {
	var structure markdown
	for i := range len(text) {
		if text[i] == '<' && !structure.quoting() {
			if strings.HasPrefix(text[i:], thinkStart) {
				break
			}
			if after, found := strings.CutPrefix(text[i:], thinkEnd); found && !inSentence(text[:i], after) {
				return text[:i], strings.TrimLeft(after, whitespace)
			}
		}
		structure.advance(text[i])
	}
	return "", text
}

func inSentence(before, after string) bool {
	return strings.HasSuffix(before, " ") || strings.IndexAny(after, `.,"')`) == 0
}
