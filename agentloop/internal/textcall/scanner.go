// Package textcall finds the tool calls and the thinking that a model wrote into
// its text, because the server did not know the model's format or the model strayed from it.
package textcall

import (
	"strings"
)

// maxFalseStarts bounds how often the rest of a message is parsed in vain.
const maxFalseStarts = 16

// A Call is a tool call as the model wrote it. Args may not be valid JSON.
type Call struct {
	Name string
	Args []byte
}

// Tools says which names are those of tools.
type Tools interface {
	Empty() bool
	Knows(name string) bool
}

// A Scanner passes a message on as it streams, without its calls. From the first
// thing that looks like a call it holds the message back, and parses that part
// once, at the end. So its work is linear, and how the text is split never matters.
type Scanner struct {
	tools          Tools
	text, thinking func(string)

	// pending is the little that cannot be judged until more arrives.
	pending string
	// held is everything from the first likely call on.
	held strings.Builder
	// begun is set once there is more than white space, after which no thinking can start.
	begun bool
	// thought is set from a leading <think> on, and inThinking until its end.
	thought, inThinking bool
	markdown            markdown
	// said is the text passed on so far.
	said strings.Builder
	// explaining is set once some JSON was introduced as an example.
	explaining bool
}

// NewScanner returns a scanner that passes text and thinking to the given functions.
func NewScanner(tools Tools, text, thinking func(string)) *Scanner {
	return &Scanner{tools: tools, text: text, thinking: thinking}
}

// Write takes the next piece of the message.
func (s *Scanner) Write(piece string) {
	if s.held.Len() > 0 {
		s.held.WriteString(piece)
		return
	}
	s.pending += piece
	if !s.begun && !s.passThinking() {
		return
	}
	rest, found := s.passText(s.pending, false)
	if s.pending = rest; found {
		s.held.WriteString(rest)
		s.pending = ""
	}
}

// Close passes on the remaining text and returns the calls. If the message was
// cut, a call that it ends in the middle of is dropped: half a call must not run.
func (s *Scanner) Close(cut bool) []Call {
	rest := s.pending + s.held.String()
	if s.inThinking {
		emit(s.thinking, rest)
		return nil
	}
	var calls []Call
	for falseStarts := 0; falseStarts < maxFalseStarts; {
		next, found := s.passText(rest, true)
		// Some templates write the <think> themselves. Calls before its end were only drafts.
		if !s.thought && strings.Contains(rest[:len(rest)-len(next)], thinkEnd) {
			calls = nil
		}
		if rest = next; !found {
			return calls
		}
		parsed := s.parse(rest)
		switch {
		case parsed.unfinished && cut:
			return calls
		case parsed.ok:
			emit(s.thinking, parsed.thinking)
			calls, rest = append(calls, parsed.calls...), strings.TrimLeft(parsed.rest, whitespace)
			s.markdown = markdown{}
			// A model that goes on to invent the result has nothing more to say that is true.
			if strings.HasPrefix(rest, "<tool_response>") || strings.HasPrefix(rest, "<|tool_response>") {
				return calls
			}
		default:
			falseStarts++
			s.markdown.advance(rest[0])
			s.say(rest[:1])
			rest = rest[1:]
		}
	}
	s.say(rest)
	return calls
}

// passThinking passes on a leading <think> block. It reports whether the text proper has begun.
func (s *Scanner) passThinking() bool {
	if !s.inThinking {
		start := strings.TrimLeft(s.pending, whitespace)
		if !strings.HasPrefix(start, thinkStart) {
			s.begun = !strings.HasPrefix(thinkStart, start) || len(s.pending) > maxLookahead
			if s.begun && s.thought {
				s.pending = start
			}
			return s.begun
		}
		s.pending, s.inThinking, s.thought = start[len(thinkStart):], true, true
	}
	if thought, rest, ok := strings.Cut(s.pending, thinkEnd); ok {
		emit(s.thinking, thought)
		s.pending, s.inThinking = rest, false
		return s.passThinking()
	}
	safe := len(s.pending)
	if i := strings.LastIndexByte(s.pending, '<'); i >= 0 && strings.HasPrefix(thinkEnd, s.pending[i:]) {
		safe = i
	}
	emit(s.thinking, s.pending[:safe])
	s.pending = s.pending[safe:]
	return false
}

// passText passes text on up to what is, or with more text may become, the start of a call.
func (s *Scanner) passText(text string, final bool) (rest string, found bool) {
	end := 0
	for ; end < len(text); end++ {
		if s.mayOpen(text[end]) {
			verdict := s.opens(text[end:])
			if found = verdict == yes; found || (verdict == maybe && !final) {
				break
			}
		}
		s.markdown.advance(text[end])
	}
	s.say(text[:end])
	return text[end:], found
}

// mayOpen reports whether a call can start with b at this point. What is quoted is never a call.
func (s *Scanner) mayOpen(b byte) bool {
	switch b {
	case '<', '[':
		return !s.tools.Empty() && !s.markdown.quoting()
	case '`', '{':
		return !s.tools.Empty() && !s.markdown.quoting() && !s.markdown.midLine
	}
	return false
}

func (s *Scanner) say(text string) {
	s.said.WriteString(text)
	emit(s.text, text)
}

func emit(to func(string), text string) {
	if text != "" {
		to(text)
	}
}
