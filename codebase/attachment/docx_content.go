package attachment

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"
)

// maxColumns is Word's limit for a table.
const maxColumns = 63

// A docxReader turns WordprocessingML into lines: one for each paragraph, and one for each row of a table.
// It keeps its first error, after which its methods read nothing more.
type docxReader struct {
	ctx    context.Context
	styles styleSheet
	lists  lists
	// notes holds the marks of the notes and comments that the text has referred to, by kind and ID.
	notes     map[string]string
	noteCount [len(noteKinds)]int

	markup *xml.Decoder
	depth  int
	// textBytes counts the text of all parts so far.
	textBytes int
	err       error
}

var noteKinds = [...]struct{ element, prefix string }{{"footnote", ""}, {"endnote", "end "}, {"comment", "comment "}}

func (d *docxReader) readPart(markup *xml.Decoder, text *strings.Builder) error {
	d.markup = markup
	d.blocks(text)
	if errors.Is(d.err, io.EOF) {
		d.err = nil
	}
	return d.err
}

// children calls read for each child of the current element. read must consume that child.
// Tracked deletions are left out, and so are the copies of text boxes that serve old programs.
func (d *docxReader) children(read func(xml.StartElement)) {
	if d.depth++; d.depth > maxMarkupDepth {
		d.err = ErrDamaged
	}
	defer func() { d.depth-- }()
	for d.err == nil {
		token, err := d.markup.Token()
		d.err = cmp.Or(d.ctx.Err(), err)
		switch token := token.(type) {
		case xml.EndElement:
			return
		case xml.StartElement:
			if name := token.Name.Local; name == "del" || name == "moveFrom" || name == "Fallback" {
				d.decode(&struct{}{}, token)
			} else {
				read(token)
			}
		}
	}
}

func (d *docxReader) decode(into any, element xml.StartElement) {
	if d.err == nil {
		d.err = d.markup.DecodeElement(into, &element)
	}
}

// counted returns text that is about to be added, unless that takes the document past its limit.
func (d *docxReader) counted(text string) string {
	if d.textBytes += len(text); d.textBytes > MaxTextBytes {
		d.err = ErrTooLong
		return ""
	}
	return text
}

func (d *docxReader) blocks(text *strings.Builder) {
	d.children(func(element xml.StartElement) { d.block(element, text) })
}

func (d *docxReader) block(element xml.StartElement, text *strings.Builder) {
	switch name := element.Name.Local; name {
	case "p":
		text.WriteString(d.paragraph())
	case "tr":
		text.WriteString(d.row())
	case "footnote", "endnote", "comment":
		var note strings.Builder
		if d.blocks(&note); note.Len() > 0 {
			text.WriteString(d.noteMark(name, element) + ": " + strings.TrimLeft(note.String(), " "))
		}
	default:
		d.blocks(text)
	}
}

// noteMark numbers the notes of each kind in the order in which the text refers to them.
func (d *docxReader) noteMark(kind string, element xml.StartElement) string {
	key := kind + attribute(element, "id")
	for i, known := range noteKinds {
		if known.element == kind && d.notes[key] == "" {
			d.noteCount[i]++
			d.notes[key] = "[^" + known.prefix + strconv.Itoa(d.noteCount[i]) + "]"
		}
	}
	return d.counted(d.notes[key])
}

func (d *docxReader) paragraph() string {
	var format paragraphFormat
	var line markedText
	var label string
	var read func(xml.StartElement)
	read = func(element xml.StartElement) {
		switch name := element.Name.Local; name {
		case "pPr":
			d.decode(&format, element)
			if format = d.styles.paragraph(format); format.Deleted == nil {
				label = d.lists.nextLabel(format)
			}
		case "r":
			d.run(&line, format.Style.text())
		default:
			around := mathSigns[name]
			line.write(d.counted(around[0]), appearance{})
			d.children(read)
			line.write(d.counted(around[1]), appearance{})
		}
	}
	d.children(read)
	text := line.String()
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return d.counted(d.styles.headingMark(format)+label) + text + d.counted("\n")
}

// mathSigns go around the parts of an equation.
var mathSigns = map[string][2]string{
	"sup": {"^(", ")"}, "sub": {"_(", ")"}, "num": {"(", ")/"}, "den": {"(", ")"}, "rad": {"√(", ")"}, "d": {"(", ")"},
}

var runCharacters = map[string]string{"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}

func (d *docxReader) run(line *markedText, paragraphStyle string) {
	format := d.styles.run(runFormat{}, paragraphStyle)
	var read func(xml.StartElement)
	read = func(element xml.StartElement) {
		text, looks := "", format.appearance()
		switch name := element.Name.Local; name {
		case "rPr":
			var own runFormat
			d.decode(&own, element)
			format = d.styles.run(own, paragraphStyle)
		case "t":
			d.decode(&text, element)
		case "ffData":
			var field formField
			d.decode(&field, element)
			text = field.String()
		case "txbxContent":
			var box strings.Builder
			d.blocks(&box)
			line.writeLines(box.String())
		case "footnoteReference", "endnoteReference", "commentReference":
			text, looks = d.noteMark(strings.TrimSuffix(name, "Reference"), element), appearance{}
			d.children(read)
		case "sym":
			text = symbol(attribute(element, "font"), attribute(element, "char"))
			d.children(read)
		default:
			text = runCharacters[name]
			d.children(read)
		}
		if !format.Hidden.isOn() {
			line.write(d.counted(text), looks)
		}
	}
	d.children(read)
}

// row gives each column of the table's grid a cell, so that merging shifts nothing.
func (d *docxReader) row() string {
	var format struct {
		Before  *setting `xml:"gridBefore"`
		Deleted *setting `xml:"del"`
	}
	var cells strings.Builder
	var read func(xml.StartElement)
	read = func(element xml.StartElement) {
		switch element.Name.Local {
		case "trPr":
			d.decode(&format, element)
		case "tc":
			cells.WriteString(d.cell())
		default:
			d.children(read)
		}
	}
	if d.children(read); format.Deleted != nil {
		return ""
	}
	return d.counted(strings.Repeat("| ", min(format.Before.number(0), maxColumns))) + cells.String() + d.counted("|\n")
}

const mergedLeft, mergedAbove = "[merged left]", "[merged above]"

var inCell = strings.NewReplacer("\n", "<br>", "|", `\|`)

func (d *docxReader) cell() string {
	var format struct {
		Span  *setting `xml:"gridSpan"`
		Above *setting `xml:"vMerge"`
		Left  *setting `xml:"hMerge"`
	}
	var content strings.Builder
	d.children(func(element xml.StartElement) {
		if element.Name.Local == "tcPr" {
			d.decode(&format, element)
		} else {
			d.block(element, &content)
		}
	})
	text := inCell.Replace(strings.TrimSpace(content.String()))
	if format.Above != nil && format.Above.Value != "restart" {
		text = mergedAbove
	} else if format.Left != nil && format.Left.Value != "restart" {
		text = mergedLeft
	}
	d.textBytes -= content.Len()
	covered := min(max(format.Span.number(1), 1), maxColumns) - 1
	return d.counted("| " + text + " " + strings.Repeat("| "+mergedLeft+" ", covered))
}

// A formField is a check box or a list of choices. The value of a text field is ordinary text.
type formField struct {
	Box *struct {
		Default *setting `xml:"default"`
		Checked *setting `xml:"checked"`
	} `xml:"checkBox"`
	Chosen  *setting  `xml:"ddList>result"`
	Choices []setting `xml:"ddList>listEntry"`
}

func (f formField) String() string {
	if f.Box != nil {
		return checkBox(cmp.Or(f.Box.Checked, f.Box.Default).isOn())
	}
	if chosen := f.Chosen.number(0); chosen < len(f.Choices) {
		return f.Choices[chosen].Value
	}
	return ""
}

// symbols holds the common characters of the fonts that have their own codes. Each string starts at its key.
var symbols = map[string]map[uint64]string{
	"Symbol": {
		0x2D: "−", 0x41: "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", 0x61: "αβχδεφγηιϕκλμνοπθρστυϖωξψζ",
		0xA3: "≤⁄∞", 0xAB: "↔←↑→↓°±″≥×∝∂•÷≠≡≈",
	},
	"Wingdings": {0x6F: "☐", 0xA8: "☐", 0xE0: "→", 0xFB: "✗✓☒☑"},
}

func symbol(font, hexCode string) string {
	code, _ := strconv.ParseUint(hexCode, 16, 16) // A bad code is 0, which no font has.
	code &= 0xFF                                  // Word adds 0xF000.
	for first, characters := range symbols[font] {
		if known := []rune(characters); code >= first && code-first < uint64(len(known)) {
			return string(known[code-first])
		}
	}
	return "[symbol]"
}

func attribute(element xml.StartElement, name string) string {
	for _, found := range element.Attr {
		if found.Name.Local == name {
			return found.Value
		}
	}
	return ""
}
