package textcall

import "strings"

const (
	whitespace = " \t\r\n"
	// maxLookahead is how many bytes it may take to tell whether a call starts.
	maxLookahead = 160
)

// A verdict says whether a text starts with a call. Maybe means that it is too short to tell.
type verdict int

const (
	no verdict = iota
	maybe
	yes
)

// tagOpeners start markup whatever name follows. They are written without white space.
var tagOpeners = func() []string {
	openers := append([]string{"<function=", withoutSpace(miniCPM.call), "<|channel|>", "<|start|>assistant"}, answerMarks...)
	for _, family := range families {
		for _, lead := range family.leads {
			openers = append(openers, withoutSpace(family.open)+lead)
		}
	}
	return openers
}()

// nameKeys may come first in a call that is plain JSON.
var nameKeys = []string{`{"name":"`, `{"tool":"`, `{"tool_name":"`}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// jsonLeads may come before a call that is plain JSON.
var jsonLeads = []string{"", "[", "```", "```[", "```json", "```json[", "```tool_call", "functools["}

func (s *Scanner) opens(text string) verdict {
	ahead := withoutSpace(text[:min(len(text), maxLookahead)])
	best := s.opensName(ahead, "<tool_call>", '<')
	for _, opener := range tagOpeners {
		best = max(best, startsWith(ahead, opener))
	}
	if !s.markdown.midLine {
		for _, lead := range jsonLeads {
			if startsWith(ahead, lead+"{") == no {
				continue
			}
			best = max(best, startsWith(ahead, lead+`{"arguments":`), startsWith(ahead, lead+`{"type":"function"`))
			for _, key := range nameKeys {
				best = max(best, s.opensName(ahead, lead+key, '"'))
			}
		}
		best = max(best, s.opensName(ahead, ">>>", '{'))
	}
	if best == maybe && len(text) >= maxLookahead {
		return no
	}
	return best
}

func startsWith(text, prefix string) verdict {
	switch {
	case strings.HasPrefix(text, prefix):
		return yes
	case strings.HasPrefix(prefix, text):
		return maybe
	}
	return no
}

// opensName judges whether text starts with prefix, the name of a tool and then end.
func (s *Scanner) opensName(text, prefix string, end byte) verdict {
	if verdict := startsWith(text, prefix); verdict != yes {
		return verdict
	}
	name, rest := cutName(text[len(prefix):])
	switch {
	case rest == "":
		return maybe
	case rest[0] == end && s.tools.Knows(name):
		return yes
	}
	return no
}

// cutName splits text after the name of a tool or an argument.
func cutName(text string) (name, rest string) {
	rest = strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.")
	return text[:len(text)-len(rest)], rest
}
