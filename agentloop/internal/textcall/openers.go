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

// tagOpeners start a call whatever name follows. They are written without white space.
var tagOpeners = []string{
	"<tool_call>{", "<tool_call>[", "<tool_call><function=", "<function=", "<|python_tag|>", "[TOOL_CALLS]",
	"<|tool_call>call:", "<|channel|>", "<|start|>assistant",
}

// jsonLeads may come before a call that is plain JSON.
var jsonLeads = []string{"", "[", "```", "```[", "```json", "```json[", "```tool_call"}

func (s *Scanner) opens(text string) verdict {
	ahead := strings.Join(strings.Fields(text[:min(len(text), maxLookahead)]), "")
	best := s.opensName(ahead, "<tool_call>", '<')
	for _, opener := range tagOpeners {
		best = max(best, startsWith(ahead, opener))
	}
	if !s.markdown.midLine {
		for _, lead := range jsonLeads {
			best = max(best, s.opensName(ahead, lead+`{"name":"`, '"'),
				startsWith(ahead, lead+`{"arguments":`), startsWith(ahead, lead+`{"type":"function"`))
		}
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
