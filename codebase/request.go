package codebase

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// maxNeedles and maxSymbols bound what a workspace is asked to look for.
	maxNeedles, maxSymbols = 16, 8
	// minNeedleBytes keeps out what nearly every file holds inside some longer word.
	minNeedleBytes = 3
)

// A Request is a user's message, analysed for the code that it is about.
type Request struct {
	// Needles are the starts of its words, in lower case. A file that holds none, in any case, is no search hit.
	Needles []string
	// Symbols are the identifiers that it names as such.
	Symbols []string

	text  string
	query query
	// needleTerms goes with Needles.
	needleTerms []term
	// concernsUses says that it asks about the callers of its symbols too, as a rename does.
	concernsUses bool
}

// smallTalk holds the words of messages that are about no code.
var smallTalk = wordSet(`again ahead all bye carry cheers continue cool done excellent fine go good great hello hey hi job just keep
	going looks lot many much nice now ok okay perfect proceed retry right sorry sounds stop sure thank thanks thx try very well yeah yep yes
	accord beaucoup bien bonjour bravo continuer continuez merci non oui parfait salut super tres vas`)

// symbolMarks are the words beside which a plain word is the name of a symbol.
var symbolMarks = wordSet(`class const constant enum fn func function helper interface method rename struct trait type variable
	classe constante fonction methode renomme renommer renommez`)

var usesWords = wordSet(`all argument arguments call called caller callers calling calls delete every everywhere import imports inline
	move occurrences parameter parameters references remove rename renamed renaming replace signature unused usage usages used users uses
	appel appelants appelee appels deplace deplacer parametre partout remplace remplacer renomme renommer renommez supprime supprimer utilise utilisee`)

var identifierPattern = regexp.MustCompile(`[\pL_$][\pL\pM\pN_$]*`)

// ParseRequest takes a message in English or French.
func ParseRequest(text string) *Request {
	text = queryText(text)
	r := &Request{text: text}
	places := identifierPattern.FindAllStringIndex(text, -1)
	folded := make([]string, len(places))
	for i, at := range places {
		folded[i] = strings.ToLower(foldAccents(text[at[0]:at[1]]))
	}
	if !slices.ContainsFunc(folded, func(word string) bool { return len(word) > 1 && !smallTalk[word] && !stopWords[word] }) {
		return r
	}
	r.query = parseQuery(text)
	a := newAnalyser()
	for i, at := range places {
		word := text[at[0]:at[1]]
		r.concernsUses = r.concernsUses || usesWords[folded[i]]
		marked := i > 0 && symbolMarks[folded[i-1]] || i+1 < len(places) && symbolMarks[folded[i+1]]
		plain := stopWords[folded[i]] || symbolMarks[folded[i]] || len(word) < 2
		if (looksLikeCode(text[:at[0]], word, text[at[1]:]) || marked && !plain) && !slices.Contains(r.Symbols, word) {
			r.Symbols = append(r.Symbols, word)
		}
		r.addNeedles(a, word)
	}
	r.Symbols = r.Symbols[:min(len(r.Symbols), maxSymbols)]
	return r
}

// IsSmallTalk reports whether the message, like "thanks", is about no code.
func (r *Request) IsSmallTalk() bool { return len(r.query.terms) == 0 }

func looksLikeCode(before, word, after string) bool {
	if strings.HasSuffix(before, "/") || strings.HasPrefix(after, "/") || len(word) < 2 {
		return false
	}
	quoted := strings.Count(before, "`")%2 == 1 && !strings.Contains(before, "```")
	last := strings.TrimRight(before, " ")
	midSentence := last != "" && !strings.ContainsAny(last[len(last)-1:], ".!?:\n")
	return quoted || strings.HasPrefix(after, "(") || strings.ContainsAny(word, "_0123456789") ||
		strings.ToLower(word[1:]) != word[1:] && strings.ToUpper(word) != word || isUpper(word[0]) && midSentence
}

func (r *Request) addNeedles(a *analyser, word string) {
	for _, part := range appendParts(nil, word) {
		lower := strings.ToLower(part)
		folded := foldAccents(lower)
		if len(lower) < minNeedleBytes || stopWords[folded] || requestWords[folded] {
			continue
		}
		// A needle is what the word shares with its stem, so that "parsing" finds "parser".
		needle := lower
		if folded == lower {
			stem := a.stemText(lower)
			for len(needle) > minNeedleBytes && !strings.HasPrefix(stem, needle) {
				needle = needle[:len(needle)-1]
			}
		}
		needle = strings.ToValidUTF8(needle, "")
		if len(r.Needles) < maxNeedles && !slices.Contains(r.Needles, needle) {
			r.Needles, r.needleTerms = append(r.Needles, needle), append(r.needleTerms, a.stem(folded))
		}
	}
}
