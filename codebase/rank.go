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
	at := p.segment.Chunks[file.FirstChunk+chunk].Span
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
	var fileCount float32
	var fileFlags occurrence
	endFile := func() {
		if fileCount == 0 && fileFlags == 0 {
			return
		}
		count := fileCount / (1 - fileLengthBias + perFileLength*float32(s.Files[file].Length))
		if fileFlags&inDeclaration != 0 {
			count += declarationCount
		}
		score := count / (count + fileSaturation)
		if fileFlags&inPath != 0 {
			score += pathWeight
		}
		r.fileMatches = append(r.fileMatches, match{fileBase + file, score})
		fileCount, fileFlags = 0, 0
	}
	for number := uint32(len(s.Chunks)); len(postings) > 0; {
		step, stepBytes := binary.Uvarint(postings)
		value, valueBytes := binary.Uvarint(postings[stepBytes:])
		postings = postings[stepBytes+valueBytes:]
		number -= uint32(step)
		chunk, how := &s.Chunks[number], occurrence(value)
		if !s.live[chunk.File] {
			continue
		}
		if chunk.File != file {
			endFile()
			file = chunk.File
		}
		fileCount += float32(how / once)
		fileFlags |= how
		count := float32(how/once) / (1 - chunkLengthBias + perChunkLength*float32(chunk.Length))
		if how&inDeclaration != 0 {
			count += declarationCount
		}
		r.chunkMatches = append(r.chunkMatches, match{chunkBase + number, count / (count + chunkSaturation)})
	}
	endFile()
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
			return cmp.Or(cmp.Compare(b.best, a.best), cmp.Compare(a.file().Entry.Path, b.file().Entry.Path))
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
			if score := weight * (fileScore + slices.Max(scores)); score >= threshold {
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

func bestChunks(files []scoredFile, limit int) []Hit {
	hits := []Hit{}
	var matches []match
	for _, f := range files {
		matches = matches[:0]
		for i, score := range f.chunkScores {
			// A file that matches by its path alone is shown by its first chunk.
			if score > 0 || i == 0 && slices.Max(f.chunkScores) == 0 {
				matches = append(matches, match{uint32(i), score})
			}
		}
		slices.SortFunc(matches, func(a, b match) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.number, b.number)) })
		weight := f.kindWeight
		for _, m := range matches[:min(limit, len(matches))] {
			hits = append(hits, f.hit(m.number, weight*(f.fileScore+m.score)))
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
