// Package textcall finds the tool calls and the thinking that a model wrote into
// its text, because the server did not know the model's format or the model strayed from it.
package textcall

import (
	"encoding/json"
	"strings"
)

const (
	// maxFalseStarts bounds how often the rest of a message is parsed in vain.
	maxFalseStarts = 16
	// Overran parses again once what is held has grown by minGrowth bytes, and by one part in growthShare.
	minGrowth, growthShare = 16, 16
	// maxPreamble is the most text before a call that is surely not thinking whose start a template wrote.
	maxPreamble = 1024
)

// A Call is a tool call as the model wrote it. Args may not be valid JSON.
type Call struct {
	Name string
	Args []byte
	// Guessed is set if the call may be part of the prose: no tag marks it, or it lies inside a sentence or among examples.
	Guessed bool
	// Markup is what was taken out of the text for a guessed call, and for those written together with it.
	Markup string
}

// Tools says which names are those of tools.
type Tools interface {
	Empty() bool
	Knows(name string) bool
}

// A Scanner passes a message on as it streams, without its calls. From the first
// thing that looks like a call it holds the message back, and parses that part
// at the end, so how the text is split never matters. A message ends with its calls:
// what a model says before it has seen their results is made up.
type Scanner struct {
	tools          Tools
	text, thinking func(string)

	// pending is the little that cannot be judged until more arrives.
	pending string
	// held is everything from the first likely call on.
	held []byte
	// probed is how much was held when Overran last parsed it.
	probed int
	// begun is set once there is more than white space, after which no thinking can start.
	begun bool
	// thought is set from a leading <think> on, and thinkingEnd until that mark comes.
	thought     bool
	thinkingEnd string
	markdown    markdown
	// said is the text passed on so far.
	said []byte
	// explaining is set once a call was introduced as an example.
	explaining bool
}

// NewScanner returns a scanner that passes text and thinking to the given functions.
func NewScanner(tools Tools, text, thinking func(string)) *Scanner {
	return &Scanner{tools: tools, text: text, thinking: thinking}
}

// Write takes the next piece of the message.
func (s *Scanner) Write(piece string) {
	if len(s.held) > 0 {
		s.held = append(s.held, piece...)
		return
	}
	s.pending += piece
	if !s.begun && !s.passThinking() {
		return
	}
	rest, found := s.passText(s.pending, false)
	if s.pending = rest; found {
		s.held, s.pending = []byte(rest), ""
	}
}

// InLiteral reports whether the message is now inside code, a quotation or a call.
func (s *Scanner) InLiteral() bool { return len(s.held) > 0 || s.markdown.quoting() }

// Overran reports whether the model has finished its calls and writes on. Nothing that it adds will be used.
func (s *Scanner) Overran() bool {
	if len(s.held)-s.probed < max(minGrowth, len(s.held)/growthShare) {
		return false
	}
	s.probed = len(s.held)
	trial := *s
	trial.text, trial.thinking = func(string) {}, func(string) {}
	calls, dropped := trial.finish(true)
	// Arguments that are not valid yet may hold the closing tag inside a string.
	if len(calls) == 0 || !json.Valid(calls[len(calls)-1].Args) || len(dropped) < minGrowth {
		return false
	}
	mayBeMarkup := dropped[0] == '{' || len(dropped) < maxLookahead && (dropped[0] == '<' || dropped[0] == minimaxMark[0])
	mayBeDraft := !s.thought && len(s.said) > maxPreamble
	return inventedResult.MatchString(dropped) || !mayBeMarkup && !mayBeDraft && trial.opens(dropped) == no
}

// Close passes on the remaining text and returns the calls. If the message was
// cut, a call that it ends in the middle of is dropped: half a call must not run.
func (s *Scanner) Close(cut bool) []Call {
	calls, _ := s.finish(cut)
	return calls
}

// finish also returns what the model wrote after its calls.
func (s *Scanner) finish(cut bool) (calls []Call, dropped string) {
	rest := s.pending + string(s.held)
	if s.thinkingEnd != "" {
		emit(s.thinking, rest)
		return nil, ""
	}
	for falseStarts := 0; falseStarts < maxFalseStarts; {
		next, found := s.passText(rest, true)
		// Some templates write the <think> themselves. Calls before its end were only drafts.
		if !s.thought && holdsThinkingEnd(rest[:len(rest)-len(next)]) {
			calls = nil
		}
		if rest = next; !found {
			return calls, ""
		}
		parsed := s.parse(rest)
		markup, after := rest[:len(rest)-len(parsed.rest)], strings.TrimLeft(parsed.rest, whitespace)
		switch {
		case parsed.unfinished && cut:
			return calls, ""
		case !parsed.ok:
			falseStarts++
			s.explaining = s.explaining || announcesExample(s.leadIn())
			s.quote(rest[:1])
			rest = rest[1:]
		case len(parsed.calls) == 0:
			emit(s.thinking, parsed.thinking)
			rest, s.markdown = after, markdown{}
		case s.isExample(parsed):
			s.quote(markup)
			rest = parsed.rest
		case s.markdown.midLine && after != "" && s.opens(after) == no && !inventedResult.MatchString(after):
			calls = append(calls, guessed(parsed.calls, "")...)
			s.quote(markup)
			rest = parsed.rest
		default:
			if parsed.untagged || s.explaining {
				guessed(parsed.calls, markup)
			}
			calls, rest, s.markdown = append(calls, parsed.calls...), after, markdown{}
			if s.opens(rest) != yes && (s.thought || !holdsThinkingEnd(rest)) {
				return calls, rest
			}
		}
	}
	s.say(rest)
	return calls, ""
}

func guessed(calls []Call, markup string) []Call {
	for i := range calls {
		calls[i].Guessed, calls[i].Markup = true, markup
	}
	return calls
}

// isExample reports whether the text before some calls introduced them as an example.
// A tag outweighs the words, unless they end with a colon.
func (s *Scanner) isExample(p parsed) bool {
	leadIn := s.leadIn()
	announced := announcesExample(leadIn) && (p.untagged || strings.HasSuffix(strings.TrimRight(leadIn, whitespace+"*_"), ":"))
	s.explaining = s.explaining || announced
	return announced || s.explaining && p.untagged
}

func (s *Scanner) leadIn() string { return string(s.said[max(0, len(s.said)-maxLeadIn):]) }

// passThinking passes on a leading <think> block. It reports whether the text proper has begun.
func (s *Scanner) passThinking() bool {
	if s.thinkingEnd == "" && !s.enterThinking() {
		return s.begun
	}
	if thought, rest, ok := strings.Cut(s.pending, s.thinkingEnd); ok {
		emit(s.thinking, thought)
		s.pending, s.thinkingEnd = rest, ""
		return s.passThinking()
	}
	safe := max(0, len(s.pending)-len(s.thinkingEnd))
	for !strings.HasPrefix(s.thinkingEnd, s.pending[safe:]) {
		safe++
	}
	emit(s.thinking, s.pending[:safe])
	s.pending = s.pending[safe:]
	return false
}

// enterThinking reports whether thinking starts here. If it no longer can, the text has begun.
func (s *Scanner) enterThinking() bool {
	start, best := strings.TrimLeft(s.pending, whitespace), no
	for _, marks := range thinkingFamilies {
		if marks.start == "" {
			continue
		}
		if best = max(best, startsWith(start, marks.start)); best == yes {
			s.pending, s.thinkingEnd, s.thought = start[len(marks.start):], marks.end, true
			return true
		}
	}
	if s.begun = best == no || len(s.pending) > maxLookahead; s.begun && s.thought {
		s.pending = start
	}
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
	case '<', '[', minimaxMark[0]:
		return !s.tools.Empty() && !s.markdown.quoting()
	case '`', '{', '>', 'f':
		return !s.tools.Empty() && !s.markdown.quoting() && !s.markdown.midLine
	}
	return false
}

// quote passes on text that looked like a call.
func (s *Scanner) quote(text string) {
	for i := range len(text) {
		s.markdown.advance(text[i])
	}
	s.say(text)
}

func (s *Scanner) say(text string) {
	s.said = append(s.said, text...)
	emit(s.text, text)
}

func emit(to func(string), text string) {
	if text != "" {
		to(text)
	}
}
