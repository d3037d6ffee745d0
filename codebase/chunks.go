package codebase

import (
	"strings"
	"unicode/utf8"
)

const (
	// A chunk ends at the first declaration or heading after this many lines.
	minChunkLines = 20
	maxChunkLines = 60
	// maxChunkBytes is about 700 tokens, so that several chunks fit a small window.
	maxChunkBytes = 2400
)

// A span is a part of a text: the bytes From up to To, on the lines Start to End.
type span struct {
	From, To   uint32
	Start, End uint32
}

// A declaration is the name that a line declares, or the text of a heading.
type declaration struct {
	at   uint32
	name string
}

// A position is the start of a line, or a place inside a very long one.
type position struct{ offset, line uint32 }

// A chunker cuts texts into chunks. The zero value works, and reuses its memory from text to text.
type chunker struct {
	spans        []span
	declarations []declaration

	text  string
	start position // of the open chunk
	// preamble is where the comments and decorators above the current line begin.
	preamble position
	// paragraph is the last line that followed an empty one.
	paragraph position
}

// split fills spans, which cover all of text but its empty stretches, and declarations.
func (c *chunker) split(path, text string) {
	first := position{0, 1}
	*c = chunker{spans: c.spans[:0], declarations: c.declarations[:0], text: text, start: first, preamble: first}
	declared := declarationFinder(path)
	here := first
	for line := range strings.Lines(text) {
		next := position{here.offset + uint32(len(line)), here.line + 1}
		content := strings.TrimSpace(line)
		if content == "" {
			c.preamble, c.paragraph = next, next
		} else if name := declared(content, text[next.offset:]); name != "" {
			c.declarations = append(c.declarations, declaration{here.offset, name})
			if c.preamble.line >= c.start.line+minChunkLines {
				c.cut(c.preamble)
			}
			c.preamble = next
		} else if !isPreamble(content) {
			c.preamble = next
		}
		c.makeRoom(here, next)
		here = next
	}
	c.cut(here)
}

// makeRoom cuts until the open chunk can take the line from here to next.
func (c *chunker) makeRoom(here, next position) {
	for next.line-c.start.line > maxChunkLines || next.offset-c.start.offset > maxChunkBytes {
		switch {
		case c.paragraph.offset <= here.offset && c.paragraph.offset > (c.start.offset+here.offset)/2:
			c.cut(c.paragraph)
		case here.offset > c.start.offset:
			c.cut(here)
		default:
			c.cut(position{c.breakInLine(), here.line})
		}
	}
}

// breakInLine returns where to cut a line that alone is longer than a chunk.
func (c *chunker) breakInLine() uint32 {
	end := c.start.offset + maxChunkBytes
	if space := strings.LastIndexAny(c.text[c.start.offset:end], " ,"); space > maxChunkBytes/2 {
		return c.start.offset + uint32(space) + 1
	}
	for !utf8.RuneStart(c.text[end]) {
		end--
	}
	return end
}

func (c *chunker) cut(end position) {
	untrimmed := c.text[c.start.offset:end.offset]
	chunk := strings.TrimLeft(untrimmed, "\n")
	skipped := uint32(len(untrimmed) - len(chunk))
	if chunk = strings.TrimRight(chunk, " \t\n"); chunk != "" {
		from, line := c.start.offset+skipped, c.start.line+skipped
		c.spans = append(c.spans, span{from, from + uint32(len(chunk)), line, line + uint32(strings.Count(chunk, "\n"))})
	}
	c.start = end
}

// isPreamble says whether a line belongs to the declaration below it.
func isPreamble(line string) bool {
	return strings.IndexByte("/*#@[;%", line[0]) >= 0 || strings.HasPrefix(line, "--")
}
