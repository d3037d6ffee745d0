package textcall

// codeIndent is the indentation that makes a line code.
const codeIndent = 4

// markdown follows just enough of a text's structure to tell what it quotes from what it says.
type markdown struct {
	// midLine is set once the line holds more than white space.
	midLine bool
	// blockQuote is set on a line that starts with ">".
	blockQuote bool
	// indent is the width of the white space that starts the line, and laterLine is set from the second line on.
	indent    int
	laterLine bool
	// run is the length of the run of backticks or tildes that is being read, and mark which of them.
	run        int
	mark       byte
	runAtStart bool
	// fence and span are the lengths of the runs that opened a code block and a code span, or zero.
	fence, span int
	fenceMark   byte
}

func (m *markdown) advance(b byte) {
	if m.run > 0 && b != m.mark {
		m.endRun()
	}
	switch b {
	case '`', '~':
		if m.run == 0 {
			m.mark, m.runAtStart = b, !m.midLine
		}
		m.run++
		m.midLine = true
	case '\n':
		m.midLine, m.blockQuote, m.span = false, false, 0
		m.indent, m.laterLine = 0, true
	case '>':
		m.blockQuote = m.blockQuote || !m.midLine
		m.midLine = true
	case ' ', '\t':
		if !m.midLine {
			if m.indent++; b == '\t' {
				m.indent += codeIndent
			}
		}
	case '\r':
	default:
		m.midLine = true
	}
}

func (m *markdown) endRun() {
	switch {
	case m.fence > 0:
		if m.runAtStart && m.mark == m.fenceMark && m.run >= m.fence {
			m.fence = 0
		}
	case m.runAtStart && m.run >= 3:
		m.fence, m.fenceMark = m.run, m.mark
	case m.mark == '`' && m.span == 0:
		m.span = m.run
	case m.mark == '`' && m.span == m.run:
		m.span = 0
	}
	m.run = 0
}

// quoting reports whether the next byte, unless it lengthens a run, is inside code or a block quote.
func (m *markdown) quoting() bool {
	next := *m
	if next.run > 0 {
		next.endRun()
	}
	return next.blockQuote || next.fence > 0 || next.span > 0 || next.laterLine && next.indent >= codeIndent
}
