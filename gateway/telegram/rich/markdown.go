package rich

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
)

const (
	// maxNesting bounds the quotes, lists and items around a block. With a folded
	// block outside and every style inside, it makes Telegram's 16 levels.
	maxNesting = 8
	// maxMarkerBytes bounds the markers of lists and quotes that open one line, on which
	// the parser spends quadratic time. A text with more is shown as it is written.
	maxMarkerBytes = 500
	// maxColumns is Telegram's limit.
	maxColumns = 20
	// These keep what cannot be cut in two small enough for a page.
	maxRowBytes      = 1400
	maxURLBytes      = 1000
	maxLanguageBytes = 32
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithExtensions(extension.NewGFMParser()))
})

// Answer reads Markdown from a chat, where the end of a line is meant to show.
func Answer(markdown string) Document { return parse(markdown, "\n") }

// File reads Markdown from a file, whose lines may be wrapped anywhere.
func File(markdown string) Document { return parse(markdown, " ") }

func parse(markdown, softBreak string) Document {
	for line := range strings.Lines(markdown) {
		if len(line)-len(strings.TrimLeft(line, " \t>-+*.)0123456789")) > maxMarkerBytes {
			return Document{Code(markdown, "markdown")}
		}
	}
	r := reader{source: []byte(printable(markdown)), softBreak: softBreak}
	return r.appendBlocks(nil, markdownParser().Parse(r.source), 0)
}

type reader struct {
	source    []byte
	softBreak string
}

func (r reader) appendBlocks(blocks Document, parent ast.Node, depth int) Document {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Paragraph:
			blocks = append(blocks, Block{kind: paragraph, text: r.appendSpans(taskBox(node), node, style{})})
		case *ast.Heading:
			blocks = append(blocks, Block{kind: heading, text: r.appendSpans(nil, node, style{}), number: node.Level})
		case *ast.CodeBlock:
			language, _, _ := strings.Cut(node.Info.Value(r.source), " ")
			blocks = append(blocks, Code(node.Value.Str(r.source), language))
		case *ast.HTMLBlock:
			blocks = append(blocks, Code(node.Value.Str(r.source), "html"))
		case *ast.ThematicBreak:
			blocks = append(blocks, Block{kind: divider})
		case *ast.Blockquote:
			if depth+1 > maxNesting {
				blocks = r.appendBlocks(blocks, node, depth)
			} else {
				blocks = append(blocks, Quote(r.appendBlocks(nil, node, depth+1)...))
			}
		case *ast.List:
			blocks = r.appendList(blocks, node, depth)
		case *gfm.Table:
			blocks = r.appendTable(blocks, node)
		}
	}
	return blocks
}

// taskBox is text, because a real box would look as if it could be ticked.
func taskBox(node *ast.Paragraph) []span {
	status, isTask := extension.TaskStatusOf(node.Parent())
	switch {
	case !isTask || node.PreviousSibling() != nil:
		return nil
	case status == extension.TaskStatusCompleted:
		return []span{{text: "☑ "}}
	}
	return []span{{text: "☐ "}}
}

func (r reader) appendList(blocks Document, node *ast.List, depth int) Document {
	var items Document
	for i, child := 0, node.FirstChild(); child != nil; i, child = i+1, child.NextSibling() {
		next := Block{kind: item, number: unnumbered}
		if node.IsOrdered() {
			next.number = node.Start + i
		}
		if depth+2 <= maxNesting {
			next.children = r.appendBlocks(nil, child, depth+2)
			items = append(items, next)
			continue
		}
		first := len(blocks)
		if blocks = r.appendBlocks(blocks, child, depth); len(blocks) > first && blocks[first].kind == paragraph {
			blocks[first].text = slices.Insert(blocks[first].text, 0, span{text: next.marker()})
		}
	}
	if items == nil {
		return blocks
	}
	return append(blocks, Block{kind: list, children: items})
}

func (r reader) appendTable(blocks Document, node *gfm.Table) Document {
	rows := r.appendRows(nil, node)
	if !slices.ContainsFunc(rows, func(b Block) bool { return len(b.children) > maxColumns || b.size().bytes > maxRowBytes }) {
		return append(blocks, Block{kind: table, children: rows})
	}
	// A table that is too wide becomes a paragraph a row.
	for i, wide := range rows {
		var text []span
		for column, value := range wide.children {
			if column > 0 {
				text = append(text, span{text: " | "})
			}
			for _, s := range value.text {
				s.bold = s.bold || i == 0
				text = append(text, s)
			}
		}
		blocks = append(blocks, Block{kind: paragraph, text: text})
	}
	return blocks
}

func (r reader) appendRows(rows Document, parent ast.Node) Document {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if _, isBody := node.(*gfm.TableBody); isBody {
			rows = r.appendRows(rows, node)
			continue
		}
		next := Block{kind: row}
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			next.children = append(next.children, Block{kind: cell, text: r.appendSpans(nil, child, style{}), detail: alignment(child)})
		}
		rows = append(rows, next)
	}
	return rows
}

func alignment(node ast.Node) string {
	if cell, ok := node.(*gfm.TableCell); ok && (cell.Alignment == gfm.AlignRight || cell.Alignment == gfm.AlignCenter) {
		return cell.Alignment.String()
	}
	return "left"
}

func (r reader) appendSpans(spans []span, parent ast.Node, outer style) []span {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		inner, text := outer, ""
		switch node := node.(type) {
		case *ast.Text:
			text = node.Value.Value(r.source) + r.lineEnd(node)
		case *ast.RawHTML:
			text = node.Value.Str(r.source)
		case *ast.CodeSpan:
			text, inner.code = node.Value.Value(r.source), true
		case *ast.AutoLink:
			text, inner.url = node.Label.Value(r.source), webAddress(node.Destination.Value(r.source))
		case *ast.Link:
			inner.url = webAddress(node.Destination.Value(r.source))
		case *ast.Image:
			// A picture is never fetched: its address could carry the conversation away.
			if !node.HasChildren() {
				text = node.Destination.Value(r.source)
			}
		case *ast.Strong:
			inner.bold = true
		case *ast.Emphasis:
			inner.italic = true
		case *gfm.Strikethrough:
			inner.struck = true
		}
		if text != "" {
			spans = append(spans, span{printable(text), inner}) // A character reference can name a control character.
		}
		spans = r.appendSpans(spans, node, inner)
	}
	return spans
}

func (r reader) lineEnd(node *ast.Text) string {
	switch {
	case node.HardLineBreak():
		return "\n"
	case node.SoftLineBreak():
		return r.softBreak
	}
	return ""
}

// webAddress returns an absolute http or https address, and nothing for any other.
func webAddress(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" || len(address) > maxURLBytes {
		return ""
	}
	return address
}
