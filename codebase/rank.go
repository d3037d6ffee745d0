package codebase

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sync"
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

// A ranking is the working memory of one search. It numbers the chunks and the
// files of all segments in one sequence each.
type ranking struct {
	chunkScores []float32
	fileScores  []float32
	// These two hold the matches of the current term, before its rarity is known.
	chunkMatches, fileMatches []match
}

type match struct {
	number uint32
	score  float32
}

var rankings = sync.Pool{New: func() any { return new(ranking) }}

// search returns the best chunks first. The result depends only on the live files, not on their segments.
func (x *index) search(question string, limit int) []Hit {
	q := parseQuery(question)
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.totals.chunks == 0 || limit <= 0 {
		return []Hit{}
	}
	r := rankings.Get().(*ranking)
	defer rankings.Put(r)
	r.reset(x.segments)
	for _, t := range q.terms {
		r.chunkMatches, r.fileMatches = r.chunkMatches[:0], r.fileMatches[:0]
		var chunkBase, fileBase uint32
		for _, s := range x.segments {
			r.collect(s, s.postingsOf(t.term), chunkBase, fileBase, x.totals)
			chunkBase += uint32(len(s.Chunks))
			fileBase += uint32(len(s.Files))
		}
		addScores(r.chunkScores, r.chunkMatches, t.weight, x.totals.chunks)
		addScores(r.fileScores, r.fileMatches, t.weight, x.totals.files)
	}
	return bestChunks(r.bestFiles(x.segments, q, limit), limit)
}

func (r *ranking) reset(segments []*segment) {
	var chunks, files int
	for _, s := range segments {
		chunks += len(s.Chunks)
		files += len(s.Files)
	}
	r.chunkScores = append(r.chunkScores[:0], make([]float32, chunks)...)
	r.fileScores = append(r.fileScores[:0], make([]float32, files)...)
}

// collect adds the live matches among one segment's postings.
func (r *ranking) collect(s *segment, postings []byte, chunkBase, fileBase uint32, all totals) {
	perChunkLength := chunkLengthBias * float32(all.chunks) / float32(all.length+1)
	perFileLength := fileLengthBias * float32(all.files) / float32(all.length+1)
	var file uint32
	var inFile occurrence
	for at, number := 0, uint32(len(s.Chunks)); at < len(postings); {
		step, how := uint32(postings[at]), occurrence(postings[at+1])
		if step|uint32(how) < 0x80 { // Nearly always, both take one byte.
			at += 2
		} else {
			step, how, at = longPosting(postings, at)
		}
		number -= step
		chunk := s.Chunks[number]
		if !s.live[chunk.File] {
			continue
		}
		if chunk.File != file && inFile != 0 {
			r.matchFile(fileBase+file, inFile, perFileLength*float32(s.Files[file].Length))
			inFile = 0
		}
		file, inFile = chunk.File, inFile.plus(how)
		norm := 1 - chunkLengthBias + perChunkLength*float32(chunk.Length)
		r.chunkMatches = append(r.chunkMatches, match{chunkBase + number, how.saturated(norm, chunkSaturation)})
	}
	if inFile != 0 {
		r.matchFile(fileBase+file, inFile, perFileLength*float32(s.Files[file].Length))
	}
}

func longPosting(postings []byte, at int) (step uint32, how occurrence, next int) {
	first, firstBytes := binary.Uvarint(postings[at:])
	second, secondBytes := binary.Uvarint(postings[at+firstBytes:])
	return uint32(first), occurrence(second), at + firstBytes + secondBytes
}

func (r *ranking) matchFile(number uint32, how occurrence, length float32) {
	score := how.saturated(1-fileLengthBias+length, fileSaturation)
	if how&inPath != 0 {
		score += pathWeight
	}
	r.fileMatches = append(r.fileMatches, match{number, score})
}

// saturated is BM25's term frequency, from 0 to 1. norm is 1 for a text of average length.
func (o occurrence) saturated(norm, saturation float32) float32 {
	count := float32(o/once) + float32(o&inDeclaration/inDeclaration)*declarationCount*norm
	return count / (count + saturation*norm)
}

func addScores(scores []float32, matches []match, weight float32, population int64) {
	found := float64(len(matches))
	weight *= float32(math.Pow(math.Log(1+(float64(population)-found+0.5)/(found+0.5)), rarityPower))
	for _, m := range matches {
		scores[m.number] += weight * m.score
	}
}

// A scoredFile is a file with the scores of its chunks.
type scoredFile struct {
	filePlace
	chunkScores      []float32
	fileScore        float32
	kindWeight, best float32
}

// bestFiles returns the files whose best chunks are best. No other file can have one of the best chunks.
func (r *ranking) bestFiles(segments []*segment, q query, limit int) []scoredFile {
	var best []scoredFile
	var threshold float32
	keepBest := func() {
		slices.SortFunc(best, func(a, b scoredFile) int {
			if a.best != b.best {
				return cmp.Compare(b.best, a.best)
			}
			return cmp.Compare(a.file().Entry.Path, b.file().Entry.Path)
		})
		best = best[:min(limit, len(best))]
	}
	chunkScores, fileScores := r.chunkScores, r.fileScores
	for _, s := range segments {
		for number, fileScore := range fileScores[:len(s.Files)] {
			if fileScore == 0 {
				continue
			}
			file := &s.Files[number]
			scores, weight := chunkScores[file.FirstChunk:file.EndChunk], q.kindWeights[file.Kind]
			if score := weight * (fileScore + highest(scores)); score >= threshold {
				best = append(best, scoredFile{filePlace{s, number}, scores, fileScore, weight, score})
			}
			if len(best)/2 >= limit {
				keepBest()
				threshold = best[limit-1].best
			}
		}
		chunkScores, fileScores = chunkScores[len(s.Chunks):], fileScores[len(s.Files):]
	}
	keepBest()
	return best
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
	hits := []Hit{}
	var matches []match
	for _, f := range files {
		matches = matches[:0]
		for i, score := range f.chunkScores {
			// A file that matches by its path alone is shown by its first chunk.
			matched := score > 0 || i == 0 && highest(f.chunkScores) == 0
			if matched && f.kindWeight*(f.fileScore+score) >= threshold {
				matches = append(matches, match{uint32(i), score})
			}
		}
		slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
		weight := f.kindWeight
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
