package codebase

import (
	"cmp"
	"math"
	"slices"
)

// A chunk's score is its own BM25 plus that of its whole file, since the words of a
// question are often spread over the right file. bench/search measures these choices.
const (
	chunkSaturation = 1.2 // BM25's k1
	chunkLengthBias = 0.6 // BM25's b
	fileSaturation  = 1.5
	// fileLengthBias is low because a long file does more, and so answers more questions.
	fileLengthBias = 0.25
	// rarityPower flattens BM25's IDF: a word of a question is often rare in code by chance.
	rarityPower = 0.7
	// declarationCount is how many mentions a declaration of the term is worth.
	declarationCount = 3
	// pathWeight is that of a term in the path, where the most that it can earn in a text is 1.
	pathWeight = 0.4
	// repeatDecay lowers each further chunk of a file, so that one file does not fill the results.
	repeatDecay = 0.8
	// scopeWeight is added to pathWeight for the words before a colon, as in "parser: allow tabs".
	scopeWeight = 2
)

// A Hit is a chunk that answers a question. Lines count from 1, and both ends are included.
type Hit struct {
	Path  string  `json:"path"`
	Start int     `json:"start"`
	End   int     `json:"end"`
	Score float32 `json:"score"`
	// Text is filled in by [Project.Search].
	Text string `json:"-"`

	file entry
	span span
}

// hit describes a chunk of the file, counted from 0.
func (p filePlace) hit(chunk uint32, score float32) Hit {
	file := p.file()
	at := p.segment.Spans[file.FirstChunk+chunk]
	return Hit{Path: file.Entry.Path, Start: int(at.Start), End: int(at.End), Score: score, file: file.Entry, span: at}
}

func (x *index) beginning(path string, limit int) (hits []Hit) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if place, known := x.files[path]; known {
		for chunk := range min(uint32(limit), place.file().EndChunk-place.file().FirstChunk) {
			hits = append(hits, place.hit(chunk, 0))
		}
	}
	return hits
}

// A ranking is the working memory of one search. It scores one segment at a time, so
// that it stays in the processor's cache however large the index is.
type ranking struct {
	// postings holds those of each term, for one segment after another.
	postings    [][]byte
	weights     []termWeight
	kindWeights [kindCount]kindWeight
	// tests holds the unweighted score of each test that matches.
	tests []scoredTest
	// kept is where the chunks' scores of those in best outlive their segment's turn.
	kept []float32
	// liftsTested is unset if the question asks for the tests themselves.
	liftsTested bool
	// These two are for the current segment.
	chunkScores, fileScores []float32
	// best holds, for each kind, the files that may be among the results.
	best [kindCount]leaders
}

// minKeptFiles is how many source files their tests can lift, however few hits are wanted.
const minKeptFiles = 20

// keptBlock is how many scores are allocated at once.
const keptBlock = 1024

type scoredTest struct {
	subject term
	score   float32
}

// A termWeight is the most that a term adds to the score of a chunk, and to that of a file. In a path it adds path times as much.
type termWeight struct{ chunk, file, path float32 }

// search returns the best chunks first. The result depends only on the live files, not on their segments.
func (x *index) search(question string, limit int) []Hit {
	return x.rank(parseQuery(question), limit)
}

func (x *index) rank(q query, limit int) []Hit {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.totals.chunks == 0 || limit <= 0 {
		return []Hit{}
	}
	r := ranking{kindWeights: x.weighKinds(q)}
	r.liftsTested = r.kindWeights[kindTest].first < (kinds[kindTest].weight+askedKindWeight)/2
	r.lookUp(x, q)
	for i, s := range x.segments {
		r.chunkScores = append(r.chunkScores[:0], make([]float32, len(s.Chunks))...)
		r.fileScores = append(r.fileScores[:0], make([]float32, len(s.Files))...)
		for j, weight := range r.weights {
			r.addScores(s, r.postings[i*len(q.terms)+j], weight, x.totals)
		}
		r.takeBestFiles(s, max(limit, minKeptFiles))
	}
	return bestChunks(r.bestFiles(limit), limit)
}

// lookUp finds the postings of terms, and weighs each term by its rarity in the whole index.
func (r *ranking) lookUp(x *index, q query) {
	terms := q.terms
	r.postings = make([][]byte, len(x.segments)*len(terms))
	for j, t := range terms {
		var found totals
		for i, s := range x.segments {
			postings := s.postingsOf(t.term)
			r.postings[i*len(terms)+j] = postings
			chunks, files := s.countLive(postings)
			found.chunks += int64(chunks)
			found.files += int64(files)
		}
		weight := termWeight{t.weight * rarity(found.chunks, x.totals.chunks), t.weight * rarity(found.files, x.totals.files), pathWeight}
		if t.inScope {
			weight.path += scopeWeight
		}
		if files := q.filesWith[t.term]; files > 0 {
			weight.file = t.weight * rarity(files, q.files)
			weight.chunk = weight.file
		}
		r.weights = append(r.weights, weight)
	}
}

func rarity(found, population int64) float32 {
	return float32(math.Pow(math.Log(1+(float64(population-found)+0.5)/(float64(found)+0.5)), rarityPower))
}

// addScores adds what one term earns the chunks and the files of a segment, dead ones too.
func (r *ranking) addScores(s *segment, postings []byte, weight termWeight, all totals) {
	if len(postings) == 0 {
		return
	}
	perChunkLength := chunkLengthBias * float32(all.chunks) / float32(all.length+1)
	perFileLength := fileLengthBias * float32(all.files) / float32(all.length+1)
	var file uint32
	var inFile occurrence
	_, _, at := pairAt(postings, 0)
	for number := uint32(len(s.Chunks)); at < len(postings); {
		step, how := uint32(postings[at]), uint32(postings[at+1])
		if step|how < 0x80 { // Nearly always, both take one byte.
			at += 2
		} else {
			step, how, at = pairAt(postings, at)
		}
		number -= step
		chunk := s.Chunks[number]
		if chunk.File != file && inFile != 0 {
			r.fileScores[file] += weight.file * inFile.inFileOf(perFileLength*float32(s.Files[file].Length), weight.path)
			inFile = 0
		}
		file, inFile = chunk.File, inFile.plus(occurrence(how))
		norm := 1 - chunkLengthBias + perChunkLength*float32(chunk.Length)
		r.chunkScores[number] += weight.chunk * occurrence(how).saturated(norm, chunkSaturation)
	}
	r.fileScores[file] += weight.file * inFile.inFileOf(perFileLength*float32(s.Files[file].Length), weight.path)
}

// inFileOf is the score, before the term's weight, in a file of some relative length.
func (o occurrence) inFileOf(length, pathWeight float32) float32 {
	score := o.saturated(1-fileLengthBias+length, fileSaturation)
	if o&inPath != 0 {
		score += pathWeight
	}
	return score
}

// saturated is BM25's term frequency, from 0 to 1. norm is 1 for a text of average length.
func (o occurrence) saturated(norm, saturation float32) float32 {
	count := float32(o/once) + float32(o&inDeclaration/inDeclaration)*declarationCount*norm
	return count / (count + saturation*norm)
}

// A scoredFile is a file with the scores of its chunks.
type scoredFile struct {
	filePlace
	chunkScores  []float32
	fileScore    float32
	weight, best float32
}

// takeBestFiles keeps the files whose best chunks are best. No other file can have one of the best chunks.
func (r *ranking) takeBestFiles(s *segment, limit int) {
	for number, fileScore := range r.fileScores {
		if fileScore == 0 || !s.live[number] {
			continue
		}
		file := &s.Files[number]
		scores, weight := r.chunkScores[file.FirstChunk:file.EndChunk], r.kindWeights[file.Kind].first*file.Prominence
		score := weight * (fileScore + highest(scores))
		if file.Kind == kindTest && r.liftsTested {
			r.tests = append(r.tests, scoredTest{file.Subject, score / weight})
		}
		// No decay lowers source files, so no file of any kind that is below their leaders can get in.
		if score < max(r.best[file.Kind].threshold, r.best[kindSource].threshold) {
			continue
		}
		if cap(r.kept)-len(r.kept) < len(scores) {
			r.kept = make([]float32, 0, max(len(scores), keptBlock))
		}
		r.kept = append(r.kept, scores...)
		r.best[file.Kind].add(scoredFile{filePlace{s, number}, r.kept[len(r.kept)-len(scores):], fileScore, weight, score}, limit)
	}
}

// leaders are the best files so far, and some that were. Files are costly to sort, so only their scores are kept in order.
type leaders struct {
	files []scoredFile
	// scores are the best, rising. threshold is the first once there are enough.
	scores    []float32
	threshold float32
}

func (l *leaders) add(file scoredFile, limit int) {
	at, _ := slices.BinarySearch(l.scores, file.best)
	if len(l.scores) < limit {
		l.scores = slices.Insert(l.scores, at, file.best)
	} else if at > 0 {
		copy(l.scores, l.scores[1:at])
		l.scores[at-1] = file.best
	}
	if len(l.scores) == limit {
		l.threshold = l.scores[0]
	}
	if l.files = append(l.files, file); len(l.files)/4 >= limit {
		l.files = keepBest(l.above(0), limit)
	}
}

// above drops the files that are below a score, or no longer among the best.
func (l *leaders) above(score float32) []scoredFile {
	score = max(score, l.threshold)
	return slices.DeleteFunc(l.files, func(f scoredFile) bool { return f.best < score })
}

// bestFiles merges the kinds.
func (r *ranking) bestFiles(limit int) []scoredFile {
	all := keepBest(r.best[kindSource].above(0), max(limit, minKeptFiles))
	r.liftTested(all)
	all = keepBest(all, limit)
	var threshold float32
	if len(all) == limit {
		threshold = all[limit-1].best
	}
	for k := kindSource + 1; k < kindCount; k++ {
		decay := float32(1)
		for _, file := range keepBest(r.best[k].above(threshold), limit) {
			if file.reweigh(file.weight * decay); file.best < threshold {
				break
			}
			all, decay = append(all, file), decay*r.kindWeights[k].decay
		}
	}
	return keepBest(all, limit)
}

// liftTested raises the files whose tests match better than they do. A test often says in words what its source file only does.
func (r *ranking) liftTested(files []scoredFile) {
	tested := make(map[term]float32, len(files))
	for _, file := range files {
		tested[file.file().Subject] = 0
	}
	for _, test := range r.tests {
		if best, wanted := tested[test.subject]; wanted && test.score > best {
			tested[test.subject] = test.score
		}
	}
	for i := range files {
		file := &files[i]
		file.fileScore += testedShare * max(0, tested[file.file().Subject]-file.best/file.weight)
		file.reweigh(file.weight)
	}
}

func (f *scoredFile) reweigh(weight float32) {
	f.weight, f.best = weight, weight*(f.fileScore+highest(f.chunkScores))
}

func keepBest(files []scoredFile, limit int) []scoredFile {
	slices.SortFunc(files, func(a, b scoredFile) int {
		if a.best != b.best {
			return cmp.Compare(b.best, a.best)
		}
		return cmp.Compare(a.file().Entry.Path, b.file().Entry.Path)
	})
	return files[:min(limit, len(files))]
}

// highest is slices.Max without its costly care for NaN.
func highest(scores []float32) (top float32) {
	for _, score := range scores {
		if score > top {
			top = score
		}
	}
	return top
}

func bestChunks(files []scoredFile, limit int) []Hit {
	// With enough files, no chunk below the best of the last one can be among the results.
	var threshold float32
	if len(files) == limit {
		threshold = files[limit-1].best
	}
	type match struct {
		number uint32
		score  float32
	}
	hits := []Hit{}
	var matches []match
	for _, f := range files {
		matches = matches[:0]
		for i, score := range f.chunkScores {
			// A file that matches by its path alone is shown by its first chunk.
			matched := score > 0 || i == 0 && highest(f.chunkScores) == 0
			if matched && f.weight*(f.fileScore+score) >= threshold {
				matches = append(matches, match{uint32(i), score})
			}
		}
		slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
		weight := f.weight
		for _, m := range matches[:min(limit, len(matches))] {
			if score := weight * (f.fileScore + m.score); score >= threshold {
				hits = append(hits, f.hit(m.number, score))
			}
			weight *= repeatDecay
		}
	}
	return best(hits, limit)
}

// best keeps the order of hits with equal scores.
func best(hits []Hit, limit int) []Hit {
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(limit, len(hits))]
}
