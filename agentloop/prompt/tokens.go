package prompt

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// centitokens is what each byte costs, in hundredths of a token. The host has no
// tokenizer, so these err on the high side until the server's counts correct them.
var centitokens = func() (costs [256]int) {
	for b := range costs {
		switch {
		case b >= utf8.RuneSelf:
			costs[b] = 40
		case b >= '0' && b <= '9', b == '\n':
			costs[b] = 100
		case b >= 'a' && b <= 'z', b == ' ':
			costs[b] = 26
		default:
			costs[b] = 50
		}
	}
	return costs
}()

// EstimateTokens guesses how much of a model's window a text takes.
func EstimateTokens(text string) int {
	total := 0
	for i := range len(text) {
		total += centitokens[text[i]]
	}
	return (total + 99) / 100
}

// Clip fits text into about so many tokens. It keeps the start and the end, and
// puts a mark between them that says what is missing and gives advice.
func Clip(text string, tokens int, advice string) string {
	if EstimateTokens(text) <= tokens {
		return text
	}
	const mark = "\n[Lines %d-%d cut to fit the window. %s]\n"
	tokens = max(0, tokens-EstimateTokens(mark+advice))
	start, end := Head(text, tokens*3/4), tail(text, tokens/4)
	first := strings.Count(start, "\n") + 1
	last := strings.Count(strings.TrimSuffix(text[:len(text)-len(end)], "\n"), "\n") + 1
	return strings.TrimSuffix(start, "\n") + fmt.Sprintf(mark, first, last, advice) + end
}

// Head returns the start of text that fits in tokens: whole lines, unless that loses half of it.
func Head(text string, tokens int) string {
	end := 0
	for budget := tokens * 100; end < len(text) && budget >= centitokens[text[end]]; end++ {
		budget -= centitokens[text[end]]
	}
	if end == len(text) {
		return text
	}
	if line := strings.LastIndexByte(text[:end], '\n'); line >= end/2 {
		return text[:line+1]
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// tail is the counterpart of head for the end of a text that does not fit whole.
func tail(text string, tokens int) string {
	start := len(text)
	for budget := tokens * 100; start > 0 && budget >= centitokens[text[start-1]]; start-- {
		budget -= centitokens[text[start-1]]
	}
	if line := strings.IndexByte(text[start:], '\n'); line >= 0 && line <= (len(text)-start)/2 {
		return text[start+line+1:]
	}
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}
