// Package pages reads rows straight from the pages of an SQLite file that SQLite itself refuses.
// It trusts neither the header nor the trees, so a damaged page costs only the rows on that page.
// The format is described at https://sqlite.org/fileformat2.html.
package pages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
)

const (
	// Size is SQLite's default size of a page, which the host never changes.
	Size = 4096

	tableLeaf       = 0x0d
	leafHeaderBytes = 8
	// maxLocal and minLocal bound the part of a row that stays on its own page.
	maxLocal = Size - 35
	minLocal = (Size-12)*32/255 - 23

	journalHeaderBytes = 32
	frameHeaderBytes   = 24
)

var be = binary.BigEndian

type file struct {
	database *os.File
	// journaled holds the pages that the write-ahead log replaces.
	journaled map[uint32][]byte
	count     uint32
}

// Rows calls visit with each row that can be read, of whatever table. Its values are
// nil, int64, float64, string or []byte. The file and its write-ahead log are left as they are.
func Rows(path string, visit func(row []any) error) error {
	database, err := os.Open(path)
	if err != nil {
		return err
	}
	defer database.Close()
	length, err := database.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	journal, err := os.ReadFile(path + "-wal")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f := file{database, committedPages(journal), uint32((length + Size - 1) / Size)}
	for number := range f.journaled {
		f.count = max(f.count, number)
	}
	// The first page holds only the schema.
	for number := uint32(2); number <= f.count; number++ {
		page := f.page(number)
		if page[0] != tableLeaf {
			continue
		}
		for i := range min(int(be.Uint16(page[3:])), (Size-leafHeaderBytes)/2) {
			start := min(int(be.Uint16(page[leafHeaderBytes+2*i:])), Size)
			if row := decode(f.payload(page[start:])); row != nil {
				if err := visit(row); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// page gives zeros for whatever cannot be read, as on a bad sector.
func (f file) page(number uint32) []byte {
	if page, ok := f.journaled[number]; ok {
		return page
	}
	page := make([]byte, Size)
	_, _ = f.database.ReadAt(page, int64(number-1)*Size)
	return page
}

// committedPages reads a write-ahead log up to its first frame that fails its checksum.
func committedPages(journal []byte) map[uint32][]byte {
	committed, pending := map[uint32][]byte{}, map[uint32][]byte{}
	if len(journal) < journalHeaderBytes {
		return committed
	}
	order := binary.ByteOrder(binary.LittleEndian)
	if journal[3]&1 == 1 {
		order = be
	}
	salt, low, high := journal[16:24], be.Uint32(journal[24:]), be.Uint32(journal[28:])
	for rest := journal[journalHeaderBytes:]; len(rest) >= frameHeaderBytes+Size; rest = rest[frameHeaderBytes+Size:] {
		header, page := rest[:frameHeaderBytes], rest[frameHeaderBytes:][:Size]
		for _, part := range [][]byte{header[:8], page} {
			for ; len(part) > 0; part = part[8:] {
				low += order.Uint32(part) + high
				high += order.Uint32(part[4:]) + low
			}
		}
		if !bytes.Equal(header[8:16], salt) || low != be.Uint32(header[16:]) || high != be.Uint32(header[20:]) {
			break
		}
		pending[be.Uint32(header)] = page
		if endsCommit := be.Uint32(header[4:]) != 0; endsCommit {
			maps.Copy(committed, pending)
			clear(pending)
		}
	}
	return committed
}

// payload returns the record of the cell that begins a slice, or nil if a part of it is missing.
func (f file) payload(cell []byte) []byte {
	length, cell := varint(cell)
	_, cell = varint(cell) // The row's ID.
	if length > uint64(f.count)*Size {
		return nil
	}
	if length <= maxLocal {
		if length > uint64(len(cell)) {
			return nil
		}
		return cell[:length]
	}
	local := minLocal + (length-minLocal)%(Size-4)
	if local > maxLocal {
		local = minLocal
	}
	if local+4 > uint64(len(cell)) {
		return nil
	}
	payload, next := bytes.Clone(cell[:local]), be.Uint32(cell[local:])
	for uint64(len(payload)) < length {
		if next < 2 || next > f.count {
			return nil
		}
		page := f.page(next)
		payload, next = append(payload, page[4:]...), be.Uint32(page)
	}
	return payload[:length]
}

// decode returns nil unless a record's header accounts for exactly its bytes.
func decode(record []byte) (row []any) {
	headerLength, header := varint(record)
	read := uint64(len(record) - len(header))
	if headerLength < read || headerLength > uint64(len(record)) {
		return nil
	}
	header, body := record[read:headerLength], record[headerLength:]
	for len(header) > 0 {
		var kind uint64
		kind, header = varint(header)
		length := valueLength(kind)
		if length > uint64(len(body)) {
			return nil
		}
		row, body = append(row, value(kind, body[:length])), body[length:]
	}
	if len(body) > 0 {
		return nil
	}
	return row
}

// These are SQLite's serial types. Those from 1 to 6 are integers.
const (
	null, float, zero, one = 0, 7, 8, 9
	firstBlob              = 12
)

func valueLength(kind uint64) uint64 {
	if kind >= firstBlob {
		return (kind - firstBlob) / 2
	}
	return [firstBlob]uint64{0, 1, 2, 3, 4, 6, 8, 8}[kind]
}

func value(kind uint64, data []byte) any {
	switch {
	case kind >= firstBlob && kind%2 == 0:
		return data
	case kind >= firstBlob:
		return string(data)
	case kind == zero, kind == one:
		return int64(kind - zero)
	case kind == float:
		return math.Float64frombits(be.Uint64(data))
	case kind == null, kind > one:
		return nil
	}
	integer := int64(int8(data[0]))
	for _, b := range data[1:] {
		integer = integer<<8 | int64(b)
	}
	return integer
}

// varint reads SQLite's big-endian kind, whose ninth byte counts whole.
func varint(data []byte) (number uint64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return number<<8 | uint64(b), data[9:]
		}
		if number = number<<7 | uint64(b&0x7f); b < 0x80 {
			return number, data[i+1:]
		}
	}
	return math.MaxUint64, nil
}
