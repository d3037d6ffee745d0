package textcall

// markdown follows just enough of a text's structure to tell code from prose.
type markdown struct {
	// midLine is set once the line holds more than white space.
	midLine bool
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
		m.midLine, m.span = false, 0
	case ' ', '\t', '\r':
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

// inCode reports whether the next byte, unless it lengthens a run, is inside code.
func (m *markdown) inCode() bool {
	next := *m
	if next.run > 0 {
		next.endRun()
	}
	return next.fence > 0 || next.span > 0
}
