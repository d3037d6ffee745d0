package codebase

import (
	"math"
	"path"
	"regexp"
	"strings"
)

// What a file's score is multiplied by, whatever words it holds. bench/search measures these choices.
const (
	// askedKindWeight replaces the weight of a kind of file that the question names.
	askedKindWeight = 1.2
	// kindDecay lowers each further file of a kind other than source, so that a dozen tests of one feature do not hide its code.
	kindDecay      = 0.7
	askedKindDecay = 0.9
	// commonShare is the share of source files at which a word no longer asks for a kind:
	// in a test framework, or in a language that keeps tests beside the code, "test" is just a word.
	commonShare = 0.7
	// A source file's score grows with this power of its length, since most work is done in a project's large files.
	lengthPower = 0.04
	// testedShare is how much of its lead a test passes on to the source file that it is named after.
	testedShare = 0.4
)

// Lengths in terms. Files well under shortLength are all equally short.
const shortLength, typicalLength = 50, 1000

func prominence(k kind, length uint32) float32 {
	if k != kindSource {
		return 1
	}
	return float32(math.Pow(float64(length+shortLength)/typicalLength, lengthPower))
}

// A kindWeight is the factor for a kind's best file, and that by which each further one is lowered.
type kindWeight struct{ first, decay float32 }

// weighKinds favours the kinds of file that the question asks for.
func (x *index) weighKinds(q query) (weights [kindCount]kindWeight) {
	for k := range weights {
		weights[k] = kindWeight{kinds[k].weight, kindDecay}
		for _, t := range q.asksFor[k] {
			asked := max(0, 1-x.shareOfSourceWith(t)/commonShare)
			weights[k].first = max(weights[k].first, kinds[k].weight+asked*(askedKindWeight-kinds[k].weight))
			weights[k].decay = max(weights[k].decay, kindDecay+asked*(askedKindDecay-kindDecay))
		}
	}
	weights[kindSource].decay = 1
	return weights
}

// fewFiles is added to the number of source files, so that two of a project's three say little.
const fewFiles = 10

func (x *index) shareOfSourceWith(t term) float32 {
	var found float32
	for _, s := range x.segments {
		for number := range s.filesIn(s.postingsOf(t)) {
			if s.live[number] && s.Files[number].Kind == kindSource {
				found++
			}
		}
	}
	return found / float32(x.totals.sourceFiles+fewFiles)
}

var testAffixes = regexp.MustCompile(`^test_?|_?(tests?|spec)$|[-_]`)

// subjectOf is the same for a source file and for the tests that are named after it.
func subjectOf(file string) term {
	name, _, _ := strings.Cut(path.Base(file), ".")
	if name == "index" || name == "mod" || name == "__init__" {
		name = path.Base(path.Dir(file))
	}
	return hashTerm(testAffixes.ReplaceAllString(strings.ToLower(name), ""))
}
