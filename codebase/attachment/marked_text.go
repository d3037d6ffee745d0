package attachment

import (
	"slices"
	"strings"
	"unicode"
)

// An appearance is what changes the meaning of text for a reader.
type appearance struct{ struck, raised, lowered bool }

// A markedText writes appearance as plain text: ~~struck out~~, 10⁶, H₂O, x^(n) and x_(i).
// Neighbouring pieces of one appearance share their marks. The zero value is ready for use.
type markedText struct {
	done, pending strings.Builder
	current       appearance
}

func (m *markedText) write(text string, looks appearance) {
	if text != "" && looks != m.current {
		m.flush()
		m.current = looks
	}
	m.pending.WriteString(text)
}

// writeLines adds text that stands apart from the line, such as that of a text box.
func (m *markedText) writeLines(lines string) {
	if m.done.Len()+m.pending.Len() > 0 {
		lines = "\n" + lines
	}
	m.write(lines, appearance{})
}

func (m *markedText) String() string {
	m.flush()
	return strings.TrimRight(m.done.String(), "\n")
}

func (m *markedText) flush() {
	text := m.pending.String()
	m.pending.Reset()
	core := strings.TrimSpace(text)
	if core == "" {
		m.done.WriteString(text)
		return
	}
	start := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	m.done.WriteString(text[:start] + m.current.mark(core) + text[start+len(core):])
}

const scriptCharacters = "0123456789+-−=()"

func (a appearance) mark(text string) string {
	if a.raised {
		text = inScript(text, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾", "^")
	} else if a.lowered {
		text = inScript(text, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", "_")
	}
	if a.struck {
		return "~~" + text + "~~"
	}
	return text
}

// inScript uses Unicode's own forms, given in the order of scriptCharacters, if each character has one.
func inScript(text, forms, sign string) string {
	if strings.Trim(text, scriptCharacters) != "" {
		return sign + "(" + text + ")"
	}
	plain, script := []rune(scriptCharacters), []rune(forms)
	return strings.Map(func(character rune) rune { return script[slices.Index(plain, character)] }, text)
}

func checkBox(checked bool) string {
	if checked {
		return "☒"
	}
	return "☐"
}
