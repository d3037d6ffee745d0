package textcall

import (
	"slices"
	"strings"
)

// thinkingMarks surround a model's thinking.
type thinkingMarks struct {
	start, end string
	// loneEnd is set if a template may write the start itself.
	loneEnd bool
}

var thinkingFamilies = []thinkingMarks{
	{"<think>", "</think>", true},
	{"<thinking>", "</thinking>", false},
	{"<seed:think>", "</seed:think>", true},
	{"<mm:think>", "</mm:think>", true},
	{"[THINK]", "[/THINK]", true},
	{"<|START_THINKING|>", "<|END_THINKING|>", true},
	{"<|channel>thought", "<channel|>", true},
	{"<|inner_prefix|>", "<|inner_suffix|>", true},
	{"<|think|>", "<|end|>", false},
	{"<|open|>think<|sep|>", "<|close|>think<|sep|>", true},
	{"", "[BEGIN FINAL RESPONSE]", true}, // Apriel marks no start.
}

func holdsThinkingEnd(text string) bool {
	return slices.ContainsFunc(thinkingFamilies, func(marks thinkingMarks) bool { return marks.loneEnd && strings.Contains(text, marks.end) })
}

// CutThinking splits a finished text at a lone </think> or the like, which a model writes when its
// template wrote the <think>. A tag that is quoted, or is a word in a sentence, stays text.
func CutThinking(text string) (thinking, answer string) {
	var structure markdown
	for i := range len(text) {
		if (text[i] == '<' || text[i] == '[') && !structure.quoting() {
			for _, marks := range thinkingFamilies {
				if marks.start != "" && strings.HasPrefix(text[i:], marks.start) {
					return "", text
				}
				if after, found := strings.CutPrefix(text[i:], marks.end); found && marks.loneEnd && !inSentence(text[:i], after) {
					return text[:i], strings.TrimLeft(after, whitespace)
				}
			}
		}
		structure.advance(text[i])
	}
	return "", text
}

func inSentence(before, after string) bool {
	return strings.HasSuffix(before, " ") || strings.IndexAny(after, `.,"')`) == 0
}
