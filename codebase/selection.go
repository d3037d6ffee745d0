package codebase

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// smallFileBytes is the size up to which a file is shown whole, whichever part of it matters.
	smallFileBytes = 3000
	// maxSearchHits is how many hits a request gets that names nothing.
	maxSearchHits = 3
	// minHitShare is the part of the best hit's score that another needs.
	minHitShare = 0.5
	// maxDefiningFiles bounds the definitions of one symbol. A name that more files define is too common to mean one.
	maxDefiningFiles = 3
	// maxSampledUses is how many files' uses are shown if the request is not about the uses.
	maxSampledUses = 2
	// maxTestedFiles is how many source files come with a test.
	maxTestedFiles = 2
	// rankedChunks is how many chunks of the candidates are ranked.
	rankedChunks = 100
	// headingTokens is what the path and the fence of an excerpt take.
	headingTokens = 25
)

// A Candidate is the present text of a file that a request may be about.
type Candidate struct {
	Path, Text string
	// Named says that the request names the file.
	Named bool
	// Cut says that Text is only the file's start.
	Cut bool
}

// Findings are what a workspace found for a [Request].
type Findings struct {
	Candidates []Candidate
	// Files counts those that were searched, and FilesWith those that hold each of the request's needles.
	Files     int
	FilesWith []int
	// Indexed are the hits of an attached index, with their texts. A candidate of the same path has the newer text.
	Indexed []Hit
	// HasSubject says that the message came with the text that it is about, so that it needs no search hits.
	HasSubject bool
}

// A Budget is in tokens.
type Budget struct {
	// Named is for all excerpts while they are of named files, and Other for all once they are not.
	Named, Other int
	Tokens       func(text string) int
}

// Reason says why an excerpt was selected.
type Reason string

const (
	ReasonNamed      Reason = "named"
	ReasonDefinition Reason = "definition"
	ReasonUse        Reason = "use"
	ReasonSearch     Reason = "search"
)

// An Excerpt is some lines of a file, counted from 1, both ends included.
type Excerpt struct {
	Path       string
	Start, End int
	Text       string
	Whole      bool
	Reason     Reason
}

// A selection is the working memory of [Request.Select].
type selection struct {
	*Request
	budget Budget
	files  []*sourceFile
	// hits are the candidates' chunks, the best first.
	hits     []Hit
	indexed  []Hit
	excerpts []Excerpt
	spent    int
}

// Select returns what a model should see before it starts on the request: the named
// files, the definitions of the named symbols, their uses, and then the best search hits.
func (r *Request) Select(found Findings, budget Budget) []Excerpt {
	s := selection{Request: r, budget: budget, hits: r.rank(found), indexed: found.Indexed}
	for _, candidate := range found.Candidates {
		s.files = append(s.files, newSourceFile(candidate))
	}
	// Wherever only some files can be taken, the named ones and then the better hits come first.
	slices.SortStableFunc(s.files, func(a, b *sourceFile) int {
		if a.Named || b.Named {
			return cmp.Compare(btoi(b.Named), btoi(a.Named))
		}
		return cmp.Compare(s.scoreOf(b.Path), s.scoreOf(a.Path))
	})
	s.takeNamed()
	hasNamed := len(s.excerpts) > 0 || found.HasSubject
	defined := s.takeDefinitions()
	if r.concernsUses {
		s.takeAllUses(defined)
	} else if !hasNamed {
		s.takeSomeUses(defined)
	}
	switch {
	case s.showsOnlyTests() && s.takeTested():
	case len(s.excerpts) > 0:
		s.takeMissingHit()
	case !found.HasSubject:
		if s.takeHits(); s.showsOnlyTests() {
			s.takeTested()
		}
	}
	return s.excerpts
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// rank orders the candidates' chunks as an index of the whole workspace would.
func (r *Request) rank(found Findings) []Hit {
	b := newBuilder()
	for _, candidate := range found.Candidates {
		b.add(entry{Path: candidate.Path}, candidate.Text)
	}
	x := index{files: map[string]filePlace{}}
	x.adopt(b.finish(), nil)
	// Most candidates hold the request's words, so only the workspace's counts tell how rare those are.
	q := r.query
	q.files, q.filesWith = int64(found.Files), map[term]int64{}
	for i, count := range found.FilesWith[:min(len(found.FilesWith), len(r.needleTerms))] {
		if count > 0 && count <= found.Files {
			q.filesWith[r.needleTerms[i]] = int64(count)
		}
	}
	return x.rank(q, rankedChunks)
}

func (s *selection) bestHit(path string) (Hit, bool) {
	if i := slices.IndexFunc(s.hits, func(hit Hit) bool { return hit.Path == path }); i >= 0 {
		return s.hits[i], true
	}
	return Hit{}, false
}

func (s *selection) scoreOf(path string) float32 {
	hit, _ := s.bestHit(path)
	return hit.Score
}

func (s *selection) file(path string) *sourceFile {
	if i := slices.IndexFunc(s.files, func(f *sourceFile) bool { return f.Path == path }); i >= 0 {
		return s.files[i]
	}
	return nil
}

func (s *selection) shows(path string) bool {
	return slices.ContainsFunc(s.excerpts, func(e Excerpt) bool { return e.Path == path })
}

func (s *selection) cost(text string) int { return s.budget.Tokens(text) + headingTokens }

// add takes an excerpt if it fits within limit.
func (s *selection) add(e Excerpt, limit int) bool {
	cost := s.cost(e.Text)
	if s.spent+cost > limit {
		return false
	}
	s.excerpts, s.spent = append(s.excerpts, e), s.spent+cost
	return true
}

// take adds the lines of r that are not shown yet, and reports whether they all fit.
func (s *selection) take(f *sourceFile, r lineRange, reason Reason, limit int) bool {
	for _, e := range s.excerpts {
		if e.Path == f.Path && e.Start <= r.end && e.End >= r.start {
			return (r.start >= e.Start || s.take(f, lineRange{r.start, e.Start - 1}, reason, limit)) &&
				(r.end <= e.End || s.take(f, lineRange{e.End + 1, r.end}, reason, limit))
		}
	}
	return s.add(Excerpt{f.Path, r.start, r.end, f.textOf(r), r == f.all() && !f.Cut, reason}, limit)
}

// takeSmallOr takes a small file whole, and else some parts of it.
func (s *selection) takeSmallOr(f *sourceFile, parts []lineRange, reason Reason) {
	if len(f.Text) <= smallFileBytes && s.take(f, f.all(), reason, s.budget.Other) {
		return
	}
	for _, part := range parts {
		s.take(f, part, reason, s.budget.Other)
	}
}

// takeNamed shares the budget among the named files. A small one leaves what it does not need to the others.
func (s *selection) takeNamed() {
	named := slices.DeleteFunc(slices.Clone(s.files), func(f *sourceFile) bool { return !f.Named })
	bySize := slices.SortedStableFunc(slices.Values(named), func(a, b *sourceFile) int { return len(a.Text) - len(b.Text) })
	for i, f := range bySize {
		limit := s.spent + (s.budget.Named-s.spent)/(len(named)-i)
		if !s.take(f, f.all(), ReasonNamed, limit) {
			s.takeParts(f, min(limit, s.spent+s.budget.Other))
		}
	}
	slices.SortStableFunc(s.excerpts, func(a, b Excerpt) int {
		return cmp.Or(slices.Index(named, s.file(a.Path))-slices.Index(named, s.file(b.Path)), a.Start-b.Start)
	})
}

// takeParts shows a named file that is too long: what the request points at, or else its best chunks and its start.
func (s *selection) takeParts(f *sourceFile, limit int) {
	parts := f.placesIn(s.text)
	for _, symbol := range s.Symbols {
		parts = append(parts, f.definitions(symbol)...)
	}
	for _, part := range parts {
		s.take(f, part, ReasonNamed, limit)
	}
	if s.shows(f.Path) {
		return
	}
	taken := 0
	for _, hit := range s.indexed {
		// The workspace sent only the file's start, and the index has the rest.
		beyond := Excerpt{Path: hit.Path, Start: hit.Start, End: hit.End, Text: hit.Text, Reason: ReasonNamed}
		if f.Cut && hit.Path == f.Path && hit.Start > len(f.lines) && taken < maxSearchHits && s.add(beyond, limit) {
			taken++
		}
	}
	for _, hit := range s.hits {
		if hit.Path == f.Path && taken < maxSearchHits && s.take(f, lineRange{hit.Start, hit.End}, ReasonNamed, limit) {
			taken++
		}
	}
	for lines := min(len(f.lines), maxChunkLines); lines > 0 && !s.take(f, lineRange{1, lines}, ReasonNamed, limit); {
		lines /= 2
	}
}

// takeDefinitions returns the symbols that have one.
func (s *selection) takeDefinitions() (defined []string) {
	for _, symbol := range s.Symbols {
		defining := slices.DeleteFunc(slices.Clone(s.files), func(f *sourceFile) bool { return len(f.definitions(symbol)) == 0 })
		switch {
		case len(defining) == 0:
			continue
		case defining[0].Named, len(defining) > maxDefiningFiles:
			defining = defining[:1]
		}
		defined = append(defined, symbol)
		for _, f := range defining {
			parts := f.definitions(symbol)
			s.takeSmallOr(f, parts, ReasonDefinition)
			if !s.shows(f.Path) { // The definition is longer than the budget.
				s.take(f, lineRange{parts[0].start, min(parts[0].end, parts[0].start+minChunkLines)}, ReasonDefinition, s.budget.Other)
			}
		}
	}
	return defined
}

func usesIn(f *sourceFile, symbols []string) (uses []lineRange) {
	for _, symbol := range symbols {
		uses = append(uses, f.uses(symbol)...)
	}
	return merged(uses)
}

// takeAllUses shows small files whole only as long as that leaves room for the uses in all the others.
func (s *selection) takeAllUses(symbols []string) {
	if len(symbols) == 0 && len(s.excerpts) == 0 {
		symbols = s.Symbols // They may be a library's.
	}
	uses, costs, reserved := make([][]lineRange, len(s.files)), make([]int, len(s.files)), 0
	for i, f := range s.files {
		uses[i] = usesIn(f, symbols)
		for _, use := range uses[i] {
			costs[i] += s.cost(f.textOf(use)) * btoi(!s.shows(f.Path))
		}
		reserved += costs[i]
	}
	for i, f := range s.files {
		reserved -= costs[i]
		if len(uses[i]) == 0 || len(f.Text) <= smallFileBytes && s.take(f, f.all(), ReasonUse, s.budget.Other-reserved) {
			continue
		}
		for _, use := range uses[i] {
			s.take(f, use, ReasonUse, s.budget.Other)
		}
	}
}

// takeSomeUses shows how a symbol is called: one use each from a few files. The first may be only an import.
func (s *selection) takeSomeUses(symbols []string) {
	taken := 0
	for _, f := range s.files {
		if uses := usesIn(f, symbols); len(uses) > 0 && taken < maxSampledUses && !s.shows(f.Path) {
			s.take(f, uses[min(1, len(uses)-1)], ReasonUse, s.budget.Other)
			taken++
		}
	}
}

func (s *selection) showsOnlyTests() bool {
	return len(s.excerpts) > 0 && !slices.ContainsFunc(s.excerpts, func(e Excerpt) bool {
		f := s.file(e.Path)
		return f == nil || f.kind != kindTest
	})
}

// takeTested adds the source files whose declarations the shown tests use most. It reports whether there were any.
func (s *selection) takeTested() bool {
	// The tests that the request names, as a failure does, say more than the rest of their file.
	var named, shown []string
	subjects := map[term]bool{}
	for _, e := range s.excerpts {
		test := s.file(e.Path)
		subjects[subjectOf(e.Path)], shown = true, append(shown, e.Text)
		for _, symbol := range s.Symbols {
			for _, definition := range test.definitions(symbol) {
				named = append(named, test.textOf(definition))
			}
		}
	}
	used := wordSet(strings.Join(identifierPattern.FindAllString(cmp.Or(strings.Join(named, ""), strings.Join(shown, "")), -1), " "))
	parts := map[*sourceFile][]lineRange{}
	var tested []*sourceFile
	for _, f := range s.files {
		if parts[f] = f.declaring(used); f.kind == kindSource && len(parts[f]) > 0 {
			tested = append(tested, f)
		}
	}
	slices.SortStableFunc(tested, func(a, b *sourceFile) int {
		return cmp.Or(btoi(subjects[subjectOf(b.Path)])-btoi(subjects[subjectOf(a.Path)]), len(parts[b])-len(parts[a]))
	})
	for _, f := range tested[:min(len(tested), maxTestedFiles)] {
		s.takeSmallOr(f, parts[f][:min(len(parts[f]), maxSearchHits)], ReasonDefinition)
	}
	return len(tested) > 0
}

// takeMissingHit adds the best source file to tests, or to docs and settings that match far less well.
func (s *selection) takeMissingHit() {
	if slices.ContainsFunc(s.excerpts, func(e Excerpt) bool { return s.file(e.Path).kind == kindSource }) {
		return
	}
	for _, hit := range s.hits {
		if s.file(hit.Path).kind != kindSource {
			continue
		}
		isRival := func(e Excerpt) bool { return s.scoreOf(e.Path) >= minHitShare*hit.Score }
		if s.showsOnlyTests() || !slices.ContainsFunc(s.excerpts, isRival) {
			s.takeHit(hit)
		}
		return
	}
}

// takeHits takes from the index and from the candidates in turn, since their scores cannot be compared.
func (s *selection) takeHits() {
	for _, hit := range Alternate(strongHits(s.indexed), strongHits(s.hits)) {
		if len(s.excerpts) < maxSearchHits {
			s.takeHit(hit)
		}
	}
}

func strongHits(hits []Hit) []Hit {
	return slices.DeleteFunc(slices.Clone(hits), func(hit Hit) bool { return hit.Score < minHitShare*hits[0].Score })
}

func (s *selection) takeHit(hit Hit) {
	f := s.file(hit.Path)
	if f == nil { // Only the index has the text of a document.
		s.add(Excerpt{Path: hit.Path, Start: hit.Start, End: hit.End, Text: hit.Text, Reason: ReasonSearch}, s.budget.Other)
		return
	}
	lines, current := lineRange{hit.Start, hit.End}, true
	if hit.Text != "" {
		lines, current = f.locate(hit.Text)
	}
	if current {
		s.takeSmallOr(f, []lineRange{lines}, ReasonSearch)
	}
}

// Alternate merges two rankings whose scores cannot be compared.
func Alternate(a, b []Hit) []Hit {
	var both []Hit
	shared := min(len(a), len(b))
	for i := range shared {
		both = append(both, a[i], b[i])
	}
	return slices.Concat(both, a[shared:], b[shared:])
}
