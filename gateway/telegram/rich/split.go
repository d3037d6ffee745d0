package rich

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A size counts bytes, which are never fewer than Telegram's characters, and blocks.
type size struct{ bytes, blocks int }

var (
	// messageSize is Telegram's limit.
	messageSize = size{bytes: 32768, blocks: 500}
	// pageSize is a few screens of a phone, and leaves room for a title in one plain message.
	pageSize = size{bytes: 3600, blocks: 400}
)

const (
	// blockBytes and spanBytes allow for the marks of the plain form.
	blockBytes = 8
	spanBytes  = 3
	// minPieceBytes is the least room for which a text is cut.
	minPieceBytes = 200
)

// Messages cuts the document into as many rich messages as it takes.
func (d Document) Messages() []Document { return d.split(messageSize) }

// Pages cuts the document into pages to leaf through.
func (d Document) Pages() []Document { return d.split(pageSize) }

func (s size) minus(other size) size { return size{s.bytes - other.bytes, s.blocks - other.blocks} }
func (s size) fits(room size) bool   { return s.bytes <= room.bytes && s.blocks <= room.blocks }
func (s span) size() int             { return len(s.text) + len(s.url) + spanBytes }

func (b Block) size() size {
	total := size{blockBytes, 1}
	if b.kind == cell {
		total.blocks = 0
	}
	if b.kind == item && b.children.IsBlank() {
		total.blocks++ // It is given an empty paragraph.
	}
	for _, s := range b.text {
		total.bytes += s.size()
	}
	for _, child := range b.children {
		inner := child.size()
		total = size{total.bytes + inner.bytes, total.blocks + inner.blocks}
	}
	return total
}

func (d Document) split(limit size) (parts []Document) {
	for rest := slices.Clone(d); len(rest) > 0; {
		var part Document
		if part, rest = take(rest, limit, limit); !part.IsBlank() {
			parts = append(parts, part)
		}
	}
	return parts
}

// take returns what fits in room, and the rest. A block that would fit the next part is not cut.
func take(blocks Document, room, limit size) (head, rest Document) {
	for i, block := range blocks {
		needed := block.size()
		if needed.fits(room) {
			room = room.minus(needed)
			continue
		}
		if i == 0 || !needed.fits(limit) {
			if first, second, ok := block.cut(room, limit); ok {
				return slices.Concat(blocks[:i], Document{first}), slices.Concat(Document{second}, blocks[i+1:])
			}
		}
		return blocks[:i], blocks[i:]
	}
	return blocks, nil
}

// cut makes two blocks of the same kind, so that code stays code and a table keeps its header.
func (b Block) cut(room, limit size) (first, second Block, ok bool) {
	first, second = b, b
	room = room.minus(size{blockBytes, 1})
	if b.kind == row || room.blocks < 1 || room.bytes < minPieceBytes {
		return first, second, false
	}
	if b.children == nil {
		first.text, second.text = cutSpans(b.text, room.bytes)
		return first, second, len(first.text) > 0
	}
	for _, s := range b.text {
		room.bytes -= s.size()
	}
	first.children, second.children = take(b.children, room, limit)
	if b.kind == table {
		second.children = slices.Concat(b.children[:1], second.children)
		return first, second, len(first.children) > 1
	}
	return first, second, len(first.children) > 0
}

func cutSpans(spans []span, room int) (head, rest []span) {
	for i, s := range spans {
		if s.size() <= room {
			room -= s.size()
			continue
		}
		room -= s.size() - len(s.text)
		if room < minPieceBytes {
			return spans[:i], spans[i:]
		}
		first, second := cutText(s.text, room)
		return slices.Concat(spans[:i], []span{{first, s.style}}), slices.Concat([]span{{second, s.style}}, spans[i+1:])
	}
	return spans, nil
}

// cutText ends its first part within limit bytes: after a line if it can, else after a word.
func cutText(text string, limit int) (first, second string) {
	if len(text) <= limit {
		return text, ""
	}
	for _, gap := range []byte("\n ") {
		if at := strings.LastIndexByte(text[:limit], gap); at > limit/2 {
			return text[:at+1], text[at+1:]
		}
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit], text[limit:]
}
