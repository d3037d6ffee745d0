// Package rich turns Markdown and code into Telegram's rich messages, within
// their limits, and into plain text for when a rich message is refused.
//
// Text travels as typed blocks and never as markup, so nothing needs escaping.
package rich

import (
	"fmt"
	"strings"
	"unicode"
)

// A Document is a sequence of blocks.
type Document []Block

// A Block holds text, other blocks, or both.
type Block struct {
	kind     kind
	text     []span
	children Document
	// number is the level of a heading, or the number of an item of an ordered list.
	number int
	// detail is the language of code, or the alignment of a cell.
	detail string
}

type kind int

const (
	paragraph kind = iota
	heading
	code
	divider
	quote
	// folded shows its text, and its children on request.
	folded
	list
	item
	// table holds rows, of which the first is its header.
	table
	row
	cell
)

// A span is a run of text in one style.
type span struct {
	text string
	style
}

type style struct {
	bold, italic, struck, code bool
	url                        string
}

// Text returns a paragraph of literal text.
func Text(text string) Block {
	return Block{kind: paragraph, text: []span{{text: printable(text)}}}
}

// Title returns a paragraph in bold.
func Title(text string) Block {
	return Block{kind: paragraph, text: []span{{printable(text), style{bold: true}}}}
}

// Code returns preformatted text.
func Code(text, language string) Block {
	if len(language) > maxLanguageBytes {
		language = ""
	}
	return Block{kind: code, text: []span{{text: strings.TrimSuffix(printable(text), "\n")}}, detail: language}
}

// Quote returns a quotation.
func Quote(blocks ...Block) Block { return Block{kind: quote, children: blocks} }

// Folded returns blocks that stay hidden behind a short summary until it is tapped.
func Folded(summary string, blocks Document) Block {
	return Block{kind: folded, text: Text(summary).text, children: blocks}
}

// Reveal spells out every character that could hide or reorder part of a text.
func Reveal(text string) string {
	return spellOut(text, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// printable leaves alone the invisible characters that emoji and scripts need.
func printable(text string) string {
	return spellOut(strings.ReplaceAll(text, "\r\n", "\n"), unicode.Cc, unicode.Bidi_Control)
}

func spellOut(text string, hidden ...*unicode.RangeTable) string {
	var shown strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && unicode.In(r, hidden...) {
			fmt.Fprintf(&shown, "‹U+%04X›", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// isBlank holds for a block with nothing to see, which Telegram refuses.
func (b Block) isBlank() bool {
	for _, s := range b.text {
		if strings.TrimSpace(s.text) != "" {
			return false
		}
	}
	return b.kind != divider && b.children.IsBlank()
}

// IsBlank reports whether there is nothing to see.
func (d Document) IsBlank() bool {
	for _, block := range d {
		if !block.isBlank() {
			return false
		}
	}
	return true
}
