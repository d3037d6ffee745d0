package attachment

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// maxStyleDepth ends a chain of styles, which may be a circle.
const maxStyleDepth = 16

// A setting is an element such as <w:strike w:val="false"/>. A nil one is absent.
type setting struct {
	Value string `xml:"val,attr"`
}

func (s *setting) text() string {
	if s == nil {
		return ""
	}
	return s.Value
}

func (s *setting) isOn() bool {
	return s != nil && s.Value != "0" && s.Value != "false" && s.Value != "off"
}

// number is never negative.
func (s *setting) number(otherwise int) int {
	if number, err := strconv.ParseUint(s.text(), 10, 30); err == nil {
		return int(number)
	}
	return otherwise
}

type paragraphFormat struct {
	Style   *setting `xml:"pStyle"`
	List    *setting `xml:"numPr>numId"`
	Level   *setting `xml:"numPr>ilvl"`
	Outline *setting `xml:"outlineLvl"`
	Deleted *setting `xml:"rPr>del"`
}

type runFormat struct {
	Style        *setting `xml:"rStyle"`
	Strike       *setting `xml:"strike"`
	DoubleStrike *setting `xml:"dstrike"`
	Position     *setting `xml:"vertAlign"`
	Hidden       *setting `xml:"vanish"`
}

func (f runFormat) appearance() appearance {
	return appearance{
		struck:  f.Strike.isOn() || f.DoubleStrike.isOn(),
		raised:  f.Position.text() == "superscript",
		lowered: f.Position.text() == "subscript",
	}
}

type style struct {
	ID        string          `xml:"styleId,attr"`
	Name      *setting        `xml:"name"`
	BasedOn   *setting        `xml:"basedOn"`
	Paragraph paragraphFormat `xml:"pPr"`
	Run       runFormat       `xml:"rPr"`
}

// definitions is what styles.xml and numbering.xml hold.
type definitions struct {
	Styles    []style        `xml:"style"`
	Templates []listTemplate `xml:"abstractNum"`
	Lists     []list         `xml:"num"`
}

// A styleSheet holds the styles by ID.
type styleSheet map[string]*style

func (d *definitions) styleSheet() styleSheet {
	sheet := styleSheet{}
	for i, defined := range d.Styles {
		if defined.ID != "" {
			sheet[defined.ID] = &d.Styles[i]
		}
	}
	return sheet
}

// chain returns a style, and then those that it is based on.
func (s styleSheet) chain(id string) []*style {
	var chain []*style
	for next := s[id]; next != nil && len(chain) < maxStyleDepth; next = s[next.BasedOn.text()] {
		chain = append(chain, next)
	}
	return chain
}

// paragraph fills in what a paragraph leaves to its style.
func (s styleSheet) paragraph(f paragraphFormat) paragraphFormat {
	for _, inherited := range s.chain(f.Style.text()) {
		from := inherited.Paragraph
		f.List, f.Level, f.Outline = cmp.Or(f.List, from.List), cmp.Or(f.Level, from.Level), cmp.Or(f.Outline, from.Outline)
	}
	return f
}

// run fills in what a run leaves to its own style and to its paragraph's.
func (s styleSheet) run(f runFormat, paragraphStyle string) runFormat {
	for _, inherited := range append(s.chain(f.Style.text()), s.chain(paragraphStyle)...) {
		from := inherited.Run
		f.Strike, f.DoubleStrike = cmp.Or(f.Strike, from.Strike), cmp.Or(f.DoubleStrike, from.DoubleStrike)
		f.Position, f.Hidden = cmp.Or(f.Position, from.Position), cmp.Or(f.Hidden, from.Hidden)
	}
	return f
}

// headingName matches a heading style, whose stored name is English in every language of Word.
var headingName = regexp.MustCompile(`(?i)^heading ?([1-6])$`)

// headingMark returns Markdown's mark, or nothing for an ordinary paragraph.
func (s styleSheet) headingMark(f paragraphFormat) string {
	const bodyText, deepestHeading = 9, 6
	level, name := f.Outline.number(bodyText)+1, f.Style.text()
	if defined := s[name]; defined != nil {
		name = defined.Name.text()
	}
	if found := headingName.FindStringSubmatch(name); found != nil {
		level = int(found[1][0] - '0')
	}
	if level > deepestHeading {
		return ""
	}
	return strings.Repeat("#", level) + " "
}
