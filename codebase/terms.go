package codebase

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// A term is the hash of a stem. The index holds no words.
type term uint64

const (
	// maxIdentifierBytes keeps hashes and encoded data out of the index.
	maxIdentifierBytes = 80
	// maxStemmedBytes is longer than any word that takes an ending.
	maxStemmedBytes = 20
	maxCachedStems  = 100_000
)

func hashTerm(text string) term {
	hash := uint64(14695981039346656037) // FNV-1a, without the allocations of hash/fnv.
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 1099511628211
	}
	return term(hash)
}

var isWordByte = func() (table [256]bool) {
	for b := range table {
		table[b] = b >= utf8.RuneSelf || b == '_' || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))
	}
	return table
}()

// words yields the runs of text between ASCII spaces and punctuation. It is the
// quick first cut: a run outside ASCII may hold several identifiers.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); i++ {
			start := i
			for i < len(text) && (isWordByte[text[i]] || text[i] == '.' && i > start && isVersionDot(text, start, i)) {
				i++
			}
			if i > start && !yield(text[start:i]) {
				return
			}
		}
	}
}

// isVersionDot keeps 5.1 and 127.0.0.1 whole.
func isVersionDot(text string, start, dot int) bool {
	return isDigit(text[start]) && dot+1 < len(text) && isDigit(text[dot+1])
}

// An analyser turns words into terms. It is not safe for concurrent use.
type analyser struct {
	stemmer *snowballstem.Env
	stems   table[term]
	parts   []string
}

func newAnalyser() *analyser {
	return &analyser{stemmer: snowballstem.NewEnv("")}
}

// appendTerms adds the terms of each identifier in word: the whole, then its parts.
func (a *analyser) appendTerms(terms []term, word string) []term {
	for identifier := range identifiers(word) {
		if len(identifier) > maxIdentifierBytes {
			continue
		}
		a.parts = appendParts(a.parts[:0], identifier)
		if len(a.parts) != 1 {
			terms = append(terms, a.stem(strings.ReplaceAll(identifier, "_", "")))
		}
		for _, part := range a.parts {
			if len(part) > 1 {
				terms = append(terms, a.cachedStem(part))
			}
		}
	}
	return terms
}

func (a *analyser) cachedStem(word string) term {
	if isDigit(word[0]) || len(word) > maxStemmedBytes {
		return a.stem(word)
	}
	if a.stems.used == maxCachedStems {
		a.stems.clear()
	}
	stem, known := a.stems.at(hashTerm(word))
	if !known {
		*stem = a.stem(word)
	}
	return *stem
}

// stem uses the English stemmer for all text. It also takes the plural and the final e off French.
func (a *analyser) stem(word string) term { return hashTerm(a.stemText(word)) }

func (a *analyser) stemText(word string) string {
	word = strings.ToLower(word)
	if len(word) < 3 || len(word) > maxStemmedBytes || isDigit(word[0]) || isDigit(word[len(word)-1]) {
		return word
	}
	a.stemmer.SetCurrent(word)
	english.Stem(a.stemmer)
	return a.stemmer.Current()
}

// appendParts splits parseHTTP2_header into parse, HTTP, 2 and header. A number stays whole.
func appendParts(parts []string, identifier string) []string {
	if isDigit(identifier[0]) {
		return append(parts, identifier)
	}
	for piece := range strings.SplitSeq(identifier, "_") {
		start := 0
		for i := 1; i <= len(piece); i++ {
			if i == len(piece) || startsPart(piece, i) {
				parts = append(parts, piece[start:i])
				start = i
			}
		}
	}
	return parts
}

func startsPart(piece string, i int) bool {
	before, here := piece[i-1], piece[i]
	if isDigit(before) != isDigit(here) {
		return true
	}
	if !isUpper(here) {
		return false
	}
	// After capitals, a part starts at the last of them: HTTPServer, but not URLs.
	rest := piece[i+1:]
	return !isUpper(before) || rest != "" && isLower(rest[0]) && rest != "s"
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
func isUpper(b byte) bool { return 'A' <= b && b <= 'Z' }
func isLower(b byte) bool { return 'a' <= b && b <= 'z' }

// identifiers yields those of a word, without accents. Scripts that put no spaces
// between words give each character and each pair of neighbours.
func identifiers(word string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if utf8.RuneCountInString(word) == len(word) {
			yield(word)
			return
		}
		for _, identifier := range splitUnicode(foldAccents(word)) {
			if !yield(identifier) {
				return
			}
		}
	}
}

func splitUnicode(text string) []string {
	var found []string
	start, unspacedAt := 0, -1
	for i, r := range text + " " {
		unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai) || r == 'ー'
		if !unspaced && (r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)) {
			unspacedAt = -1
			continue
		}
		if i > start {
			found = append(found, text[start:i])
		}
		start = i + utf8.RuneLen(r)
		if !unspaced {
			unspacedAt = -1
			continue
		}
		found = append(found, text[i:start])
		if unspacedAt >= 0 {
			found = append(found, text[unspacedAt:start])
		}
		unspacedAt = i
	}
	return found
}

var ligatures = strings.NewReplacer("œ", "oe", "Œ", "Oe", "æ", "ae", "Æ", "Ae", "ß", "ss")

// foldAccents also undoes ligatures and full-width forms.
func foldAccents(text string) string {
	bare := strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	return ligatures.Replace(norm.NFC.String(bare))
}

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
