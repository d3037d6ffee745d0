package store

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxWordBytes keeps a pasted hash or picture from filling the index.
	maxWordBytes       = 64
	excerptChars       = 120
	excerptCharsBefore = 24
)

// unspaced holds the scripts that put no space between words. Each of their characters counts as a word.
var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai}

// plainLetters spells the letters that Unicode does not take apart, as people type them.
var plainLetters = strings.NewReplacer("œ", "oe", "æ", "ae", "ø", "o", "ł", "l", "đ", "d", "ı", "i")

// words yields where each word of a text starts, and the word without case or accents.
func words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, single := -1, false
		end := func(at int) bool {
			word := fold(text[start:at])
			return word == "" || yield(start, word)
		}
		for at, r := range text {
			wide := r >= utf8.RuneSelf
			if wide && unicode.IsMark(r) {
				continue
			}
			inWord := unicode.IsLetter(r) || unicode.IsNumber(r)
			alone := wide && unicode.In(r, unspaced...)
			if start >= 0 && (!inWord || alone || single) {
				if !end(at) {
					return
				}
				start = -1
			}
			if inWord && start < 0 {
				start, single = at, alone
			}
		}
		if start >= 0 {
			end(len(text))
		}
	}
}

func fold(word string) string {
	if utf8.RuneCountInString(word) == len(word) {
		return strings.ToLower(word[:min(len(word), maxWordBytes)])
	}
	word = plainLetters.Replace(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return r
		}
		return -1
	}, cases.Fold().String(norm.NFKD.String(word))))
	return strings.ToValidUTF8(word[:min(len(word), maxWordBytes)], "")
}

// distinctWords returns each word of a text once.
func distinctWords(text string) (distinct []string) {
	for _, word := range words(text) {
		distinct = append(distinct, word)
	}
	slices.Sort(distinct)
	return slices.Compact(distinct)
}

// isPrefix is false for a single character, with which a large part of all words begins.
func isPrefix(term string) bool { return utf8.RuneCountInString(term) > 1 }

// excerpt returns one line from around the longest term, which is usually the most telling one.
// It reports false if the text lacks that term.
func excerpt(text string, terms []string) (string, bool) {
	term := slices.MaxFunc(terms, func(a, b string) int { return len(a) - len(b) })
	for at, word := range words(text) {
		if word != term && (!isPrefix(term) || !strings.HasPrefix(word, term)) {
			continue
		}
		start, end := at, at
		for range excerptCharsBefore {
			_, size := utf8.DecodeLastRuneInString(text[:start])
			start -= size
		}
		if space := strings.IndexFunc(text[start:at], unicode.IsSpace); start > 0 && space >= 0 {
			start += space
		}
		for range excerptChars - utf8.RuneCountInString(text[start:at]) {
			_, size := utf8.DecodeRuneInString(text[end:])
			end += size
		}
		line := text[start:end]
		if start > 0 {
			line = "…" + strings.TrimSpace(line)
		}
		if end < len(text) {
			line = strings.TrimSpace(line) + "…"
		}
		return line, true
	}
	return "", false
}
