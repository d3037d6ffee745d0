package attachment

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// listLevels is how many levels Word gives a list.
	listLevels = 9
	// maxLabelBytes bounds the pattern of a label, and maxSpelledNumber a number in letters or in Roman numerals.
	maxLabelBytes, maxSpelledNumber = 256, 3999
)

type listLevel struct {
	Index  int      `xml:"ilvl,attr"`
	Start  *setting `xml:"start"`
	Format *setting `xml:"numFmt"`
	// Pattern is the label, with %1 to %9 for the number of each level.
	Pattern *setting `xml:"lvlText"`
	// Style is the paragraph style that stands for this level.
	Style *setting `xml:"pStyle"`
	// RestartAfter is the deepest level, from 1, whose items restart this one.
	RestartAfter *setting `xml:"lvlRestart"`
	// Legal writes all the numbers of the label in digits.
	Legal *setting `xml:"isLgl"`
}

// The lists of one listTemplate share their counters.
type listTemplate struct {
	ID     string      `xml:"abstractNumId,attr"`
	Levels []listLevel `xml:"lvl"`
	// A template that uses a list style has no levels: the one that defines the style has them.
	DefinesStyle *setting `xml:"styleLink"`
	UsesStyle    *setting `xml:"numStyleLink"`

	numbers [listLevels]int
	begun   [listLevels]bool
}

type list struct {
	ID        string   `xml:"numId,attr"`
	Template  *setting `xml:"abstractNumId"`
	Overrides []struct {
		Index int        `xml:"ilvl,attr"`
		Start *setting   `xml:"startOverride"`
		Level *listLevel `xml:"lvl"`
	} `xml:"lvlOverride"`

	template *listTemplate
	levels   [listLevels]listLevel
	// restarts marks the levels that start again at the list's first item there.
	restarts [listLevels]bool
}

// lists holds the lists by ID. It works out the labels of list items, which a DOCX does not store.
type lists map[string]*list

func (d *definitions) lists() lists {
	templates, byStyle := map[string]*listTemplate{}, map[string]*listTemplate{}
	for i := range d.Templates {
		template := &d.Templates[i]
		template.Levels = template.Levels[:min(len(template.Levels), listLevels)]
		if templates[template.ID] = template; template.DefinesStyle.text() != "" {
			byStyle[template.DefinesStyle.text()] = template
		}
	}
	all := lists{}
	for i := range d.Lists {
		defined := &d.Lists[i]
		if template := templates[defined.Template.text()]; template != nil {
			defined.use(cmp.Or(byStyle[template.UsesStyle.text()], template))
			all[defined.ID] = defined
		}
	}
	return all
}

func (l *list) use(template *listTemplate) {
	l.template = template
	for _, level := range template.Levels {
		l.levels[clampLevel(level.Index)] = level
	}
	for _, override := range l.Overrides {
		index := clampLevel(override.Index)
		if override.Level != nil {
			l.levels[index] = *override.Level
		}
		if override.Start != nil {
			l.levels[index].Start, l.restarts[index] = override.Start, true
		}
	}
}

func clampLevel(index int) int { return min(max(index, 0), listLevels-1) }

var levelNumber = regexp.MustCompile(`%[1-9]`)

// nextLabel counts a paragraph, and returns what stands before its text.
func (l lists) nextLabel(paragraph paragraphFormat) string {
	in := l[paragraph.List.text()]
	if in == nil {
		if style := paragraph.Style.text(); paragraph.List == nil && (strings.HasPrefix(style, "ListBullet") || strings.HasPrefix(style, "ListNumber")) {
			return "- " // Word knows these styles even where a file does not define them.
		}
		return ""
	}
	ofStyle := slices.IndexFunc(in.levels[:], func(level listLevel) bool {
		return level.Style != nil && level.Style.Value == paragraph.Style.text()
	})
	index := clampLevel(paragraph.Level.number(ofStyle))
	in.count(index)
	level, indent := in.levels[index], ""
	if paragraph.Outline == nil {
		indent = strings.Repeat("  ", index)
	}
	if level.Format.text() == "bullet" || len(level.Pattern.text()) > maxLabelBytes {
		return indent + "- "
	}
	label := levelNumber.ReplaceAllStringFunc(level.Pattern.text(), func(placeholder string) string {
		named := placeholder[1] - '1'
		format := in.levels[named].Format.text()
		if level.Legal.isOn() && format != "decimalZero" {
			format = "decimal"
		}
		return formatNumber(in.template.numbers[named], format)
	})
	if label == "" {
		return ""
	}
	return indent + label + " "
}

func (l *list) count(index int) {
	counters := l.template
	for i, level := range l.levels {
		switch {
		case i > index:
			counters.begun[i] = counters.begun[i] && index >= level.RestartAfter.number(i)
		case !counters.begun[i] || l.restarts[i] && i == index:
			counters.numbers[i], counters.begun[i], l.restarts[i] = level.Start.number(0), true, false
		case i == index:
			counters.numbers[i]++
		}
	}
}

// formatNumber writes digits for the formats that it does not know.
func formatNumber(number int, format string) string {
	var spelled string
	switch {
	case format == "none":
		return ""
	case format == "decimalZero":
		return fmt.Sprintf("%02d", number)
	case number < 1 || number > maxSpelledNumber:
	case strings.HasSuffix(format, "Letter"):
		spelled = strings.Repeat(string(rune('A'+(number-1)%26)), (number-1)/26+1)
	case strings.HasSuffix(format, "Roman"):
		spelled = roman(number)
	}
	if strings.HasPrefix(format, "lower") {
		spelled = strings.ToLower(spelled)
	}
	return cmp.Or(spelled, strconv.Itoa(number))
}

func roman(number int) string {
	values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	var numeral strings.Builder
	for i, sign := range strings.Fields("M CM D CD C XC L XL X IX V IV I") {
		numeral.WriteString(strings.Repeat(sign, number/values[i]))
		number %= values[i]
	}
	return numeral.String()
}
