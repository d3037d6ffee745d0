package codebase

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"slices"
)

// segmentMagic starts a segment file. Change it with the format, the terms or the
// chunks: files that start otherwise are dropped, and their texts indexed again.
const segmentMagic = "myai-relay index 4\n"

// An entry names one version of a file.
type entry struct {
	Path string
	// Version changes whenever the content does.
	Version string
	Size    int64
}

// A segment is the inverted index of some files. Its exported fields are stored, and never change.
type segment struct {
	Files  []indexedFile
	Chunks []indexedChunk
	// Spans goes with Chunks. It is apart so that ranking reads less memory.
	Spans []span
	// Terms is sorted. The postings of Terms[i] are Postings[Offsets[i]:Offsets[i+1]].
	Terms   []term
	Offsets []uint32
	// Postings holds pairs of varints. A term's first pair counts the chunks and the files that have it.
	// Then each such chunk has one, last chunk first: the step down from the one before, or
	// from len(Chunks), and an occurrence.
	Postings []byte

	path string
	// live says which of Files are the current versions, and liveBytes adds up their sizes.
	live      []bool
	liveFiles int
	liveBytes int64
}

type indexedFile struct {
	Entry entry
	Kind  kind
	// Its chunks are Chunks[FirstChunk:EndChunk].
	FirstChunk, EndChunk uint32
	// Length counts terms.
	Length uint32
	// Prominence and Subject spare each search the work of [prominence] and [subjectOf].
	Prominence float32
	Subject    term
}

type indexedChunk struct {
	File   uint32
	Length uint32
}

// An occurrence says how a term occurs in a chunk: a count, shifted above two flags.
type occurrence uint32

const (
	// inPath marks a term of the file's path. It is set on the file's first chunk.
	inPath occurrence = 1 << iota
	inDeclaration
	once
)

// plus adds the counts and joins the flags.
func (o occurrence) plus(other occurrence) occurrence {
	return (o + other&^(once-1)) | other&(once-1)
}

func (s *segment) postingsOf(t term) []byte {
	i, found := slices.BinarySearch(s.Terms, t)
	if !found {
		return nil
	}
	return s.Postings[s.Offsets[i]:s.Offsets[i+1]]
}

// pairAt reads two varints of postings.
func pairAt(postings []byte, at int) (first, second uint32, next int) {
	a, aBytes := binary.Uvarint(postings[at:])
	b, bBytes := binary.Uvarint(postings[at+aBytes:])
	return uint32(a), uint32(b), at + aBytes + bBytes
}

// countLive says how many live chunks and files a term's postings name.
func (s *segment) countLive(postings []byte) (chunks, files uint32) {
	if len(postings) == 0 {
		return 0, 0
	}
	chunks, files, at := pairAt(postings, 0)
	if s.liveFiles == len(s.Files) {
		return chunks, files
	}
	last := uint32(len(s.Files))
	for number := uint32(len(s.Chunks)); at < len(postings); {
		var step uint32
		step, _, at = pairAt(postings, at)
		number -= step
		if file := s.Chunks[number].File; !s.live[file] {
			if chunks--; file != last {
				files, last = files-1, file
			}
		}
	}
	return chunks, files
}

// filesIn yields the number of each file that a term's postings name, dead ones too.
func (s *segment) filesIn(postings []byte) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		if len(postings) == 0 {
			return
		}
		_, _, at := pairAt(postings, 0)
		last := uint32(len(s.Files))
		for number := uint32(len(s.Chunks)); at < len(postings); {
			var step uint32
			step, _, at = pairAt(postings, at)
			number -= step
			if file := s.Chunks[number].File; file != last {
				if last = file; !yield(file) {
					return
				}
			}
		}
	}
}

// save writes the segment to a new file in dir. It does not sync: a torn file fails its checksum.
func (s *segment) save(dir string) error {
	file, err := os.CreateTemp(dir, "*.segment")
	if err != nil {
		return err
	}
	s.path = file.Name()
	checksum := crc32.NewIEEE()
	both := io.MultiWriter(file, checksum)
	_, err = io.WriteString(both, segmentMagic)
	err = errors.Join(err, gob.NewEncoder(both).Encode(s), binary.Write(file, binary.BigEndian, checksum.Sum32()), file.Close())
	if err != nil {
		_ = os.Remove(s.path)
	}
	return err
}

var errDamaged = errors.New("its checksum is wrong")

func loadSegment(path string) (*segment, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	end := len(data) - crc32.Size
	if end < len(segmentMagic) || !bytes.HasPrefix(data, []byte(segmentMagic)) ||
		crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	s := &segment{path: path}
	if err := gob.NewDecoder(bytes.NewReader(data[len(segmentMagic):end])).Decode(s); err != nil {
		return nil, err
	}
	s.live = make([]bool, len(s.Files))
	return s, nil
}
