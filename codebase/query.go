package codebase

import (
	"regexp"
	"slices"
	"strings"
)

// A query is a question, analysed.
type query struct {
	terms []weightedTerm
	// asksFor holds, for each kind of file, the terms by which the question asks for it.
	asksFor [kindCount][]term
	// filesWith says in how many of a workspace's files some terms are, where the index has only a few of those files.
	filesWith map[term]int64
	files     int64
}

type weightedTerm struct {
	term   term
	weight float32
	// inScope marks a word before the colon of a question such as "parser: allow tabs".
	inScope bool
}

// Weights in a query, where an ordinary word has 1.
const (
	// partWeight is that of "wait" and "group" when the question says WaitGroup.
	partWeight = 0.7
	// pairWeight is that of WaitGroup when the question says "wait group".
	pairWeight    = 0.25
	requestWeight = 0.15
	// stopWeight lets a question of only common words find something.
	stopWeight = 0.1
)

// stopWords are those of English and French questions that say nothing of the subject.
var stopWords = wordSet(`a about also an and any are as at be been but by can could did do does doesn don for from
	had has have how i if in instead into is isn it its me more my no not of on or our please should so some than that the their
	them then there these they this those to us was we were what when where which while who why will with would you your
	au aux avec ce ces cet cette comment dans de des du elle en est et il ils je la le les leur mais mes mon ne nous
	ou par pas pour pourquoi qu quand que quel quelle quelles quels qui quoi sa se ses son sont sur un une vous`)

// requestWords tend to say what to do with the code, not which code.
var requestWords = wordSet(`add avoid better bug change code explain find fix handle help implement implemented improve
	make need new remove show support tell update use used using want work works
	added adding adds allow chore cleanup correct correctly ensure feat fixed fixes fixing issue minor missing perf prevent properly
	refactor removed simplify typo unused updated updates
	ajoute ajouter corrige corriger explique expliquer fonctionne modifie modifier montre supprime supprimer`)

// queryText keeps the start and the end of a long question.
func queryText(text string) string {
	if len(text) > MaxQueryBytes {
		text = text[:MaxQueryBytes/2] + " " + text[len(text)-MaxQueryBytes/2+1:]
	}
	return strings.ToValidUTF8(text, " ")
}

func parseQuery(text string) query {
	var q query
	a := newAnalyser()
	var previous string
	var common []string
	hasSubject := false
	for word := range words(queryText(text)) {
		for identifier := range identifiers(word) {
			lower := strings.ToLower(identifier)
			if previous != "" {
				q.add(a.stem(previous+lower), pairWeight)
			}
			previous = lower
			if stopWords[lower] {
				common = append(common, lower)
				continue
			}
			q.noteKindsNamed(lower, a.stem(lower))
			hasSubject = true
			weight := float32(1)
			if requestWords[lower] {
				weight = requestWeight
			}
			for _, t := range a.appendTerms(nil, identifier) {
				q.add(t, weight)
				weight = partWeight
			}
		}
	}
	if !hasSubject {
		for _, word := range common {
			q.add(a.stem(word), stopWeight)
		}
	}
	if howTo.MatchString(text) {
		q.asksFor[kindDoc] = append(q.asksFor[kindDoc], 0) // No file holds this term.
	}
	for word := range words(scope.FindString(text)) {
		if !requestWords[strings.ToLower(word)] {
			terms := a.appendTerms(nil, word)
			for i, t := range q.terms {
				q.terms[i].inScope = t.inScope || slices.Contains(terms, t.term)
			}
		}
	}
	return q
}

// howTo matches the questions of someone who wants to use the project, which its docs answer.
var howTo = regexp.MustCompile(`(?i)^(how (to|(do|can|should) (i|we|you))|comment (puis-je|faire|installer|utiliser|configurer)) `)

// scope matches the start of "parser: allow tabs" and of "fix(net/http): …", which says where to look.
var scope = regexp.MustCompile(`^[\w()/.,!-]{1,60}: `)

func (q *query) noteKindsNamed(word string, t term) {
	for k := range kinds {
		if kinds[k].askedBy[word] && !slices.Contains(q.asksFor[k], t) {
			q.asksFor[k] = append(q.asksFor[k], t)
		}
	}
}

// asksForUnembedded reports whether the question names a kind of file that has no vectors.
func (q query) asksForUnembedded() bool {
	for k, terms := range q.asksFor {
		if len(terms) > 0 && !kind(k).isEmbedded() {
			return true
		}
	}
	return false
}

func (q *query) add(t term, weight float32) {
	for i := range q.terms {
		if q.terms[i].term == t {
			q.terms[i].weight = max(q.terms[i].weight, weight)
			return
		}
	}
	q.terms = append(q.terms, weightedTerm{term: t, weight: weight})
}
