package codebase

import (
	"cmp"
	"encoding/binary"
	"path"
	"slices"
)

// A builder makes one segment after another, in the same memory. It is not safe for concurrent use.
type builder struct {
	analyser *analyser
	chunker  chunker
	segment  *segment

	// wordTerms says where in termNumbers the terms of a word are, so that it is analysed once.
	wordTerms   table[[2]uint32]
	termNumbers []uint32
	// numbers gives each term its place in terms.
	numbers table[uint32]
	terms   []openTerm
	// postings is in the order of the chunks.
	postings []openPosting
	// fileStart is how many of them came before the open file.
	fileStart uint32
	scratch   []term
	encoded   []byte
}

type openTerm struct {
	term term
	// last is the place of its newest posting, from 1.
	last uint32
	// chunks and files count those that have it.
	chunks, files uint32
}

type openPosting struct {
	chunk      uint32
	occurrence occurrence
	// previous is the place of the term's posting before this one, from 1.
	previous uint32
}

func newBuilder() *builder {
	return &builder{analyser: newAnalyser(), segment: &segment{}}
}

// add indexes a text. An empty one is recorded too, so that it is not read again.
func (b *builder) add(file entry, text string) {
	s := b.segment
	indexed := indexedFile{Entry: file, Kind: kindOf(file.Path, text), Subject: subjectOf(file.Path), FirstChunk: uint32(len(s.Chunks))}
	b.fileStart = uint32(len(b.postings))
	b.chunker.split(file.Path, text)
	declarations := b.chunker.declarations
	for i, span := range b.chunker.spans {
		chunkStart := uint32(len(b.postings))
		length := b.addText(text[span.From:span.To], once, chunkStart)
		for ; len(declarations) > 0 && declarations[0].at < span.To; declarations = declarations[1:] {
			b.addText(declarations[0].name, inDeclaration, chunkStart)
		}
		if i == 0 {
			b.addText(file.Path, inPath, chunkStart)
			b.addText(path.Base(file.Path), inDeclaration, chunkStart)
		}
		s.Chunks = append(s.Chunks, indexedChunk{uint32(len(s.Files)), length})
		s.Spans = append(s.Spans, span)
		indexed.Length += length
	}
	indexed.EndChunk, indexed.Prominence = uint32(len(s.Chunks)), prominence(indexed.Kind, indexed.Length)
	s.Files = append(s.Files, indexed)
}

// addText adds terms to the open chunk, whose postings follow chunkStart, and counts them.
func (b *builder) addText(text string, how occurrence, chunkStart uint32) (length uint32) {
	chunk := uint32(len(b.segment.Chunks))
	for word := range words(text) {
		if len(word) == 1 {
			continue
		}
		numbers := b.numbersOf(word)
		length += uint32(len(numbers))
		for _, number := range numbers {
			t := &b.terms[number]
			if t.last <= chunkStart {
				if t.chunks++; t.last <= b.fileStart {
					t.files++
				}
				b.postings = append(b.postings, openPosting{chunk, how, t.last})
				t.last = uint32(len(b.postings))
			} else {
				posting := &b.postings[t.last-1]
				posting.occurrence = posting.occurrence.plus(how)
			}
		}
	}
	return length
}

func (b *builder) numbersOf(word string) []uint32 {
	place, known := b.wordTerms.at(hashTerm(word))
	if !known {
		place[0] = uint32(len(b.termNumbers))
		b.scratch = b.analyser.appendTerms(b.scratch[:0], word)
		for _, t := range b.scratch {
			number, numbered := b.numbers.at(t)
			if !numbered {
				*number = uint32(len(b.terms))
				b.terms = append(b.terms, openTerm{term: t})
			}
			b.termNumbers = append(b.termNumbers, *number)
		}
		place[1] = uint32(len(b.termNumbers))
	}
	return b.termNumbers[place[0]:place[1]]
}

// finish returns the segment of what was added, and starts the next.
func (b *builder) finish() *segment {
	s := b.segment
	slices.SortFunc(b.terms, func(x, y openTerm) int { return cmp.Compare(x.term, y.term) })
	s.Terms = make([]term, len(b.terms))
	s.Offsets = make([]uint32, len(b.terms)+1)
	encoded := b.encoded[:0]
	for i, t := range b.terms {
		encoded = binary.AppendUvarint(encoded, uint64(t.chunks))
		encoded = binary.AppendUvarint(encoded, uint64(t.files))
		chunk := uint32(len(s.Chunks))
		for place := t.last; place != 0; {
			posting := b.postings[place-1]
			encoded = binary.AppendUvarint(encoded, uint64(chunk-posting.chunk))
			encoded = binary.AppendUvarint(encoded, uint64(posting.occurrence))
			chunk, place = posting.chunk, posting.previous
		}
		s.Terms[i], s.Offsets[i+1] = t.term, uint32(len(encoded))
	}
	s.Postings, b.encoded = slices.Clone(encoded), encoded
	s.live = make([]bool, len(s.Files))

	b.wordTerms.clear()
	b.numbers.clear()
	b.segment, b.termNumbers, b.terms, b.postings = &segment{}, b.termNumbers[:0], b.terms[:0], b.postings[:0]
	return s
}
