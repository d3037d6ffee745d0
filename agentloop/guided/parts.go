package guided

import (
	"regexp"
	"slices"
	"strings"

	"myai-relay/agentloop/prompt"
)

// maxPartTokens is the most that a model is asked to write again at once. Small models
// drop or alter lines when they copy more.
const maxPartTokens = 330

var (
	definition = regexp.MustCompile(`^\s*(?:(?:export|default|pub|public|private|protected|static|async|abstract|final)\s+)*` +
		`(?:(?:def|class|func|function\*?|fn|type|struct|enum|interface|trait|impl|const|let|var)\s+(?:\([^)]*\)\s*)?([\pL_$][\pL\pN_$]*)|([\pL_$][\pL\pN_$.]*)\s*(?:=[^=]|\(.*\)\s*\{\s*$))`)
	// A leader belongs to the definition below it.
	leader = regexp.MustCompile(`^\s*(?://|#|/\*|\*|@)`)
	// A continuation belongs to the lines above it.
	continuation = regexp.MustCompile(`^\s*(?:[)\]}]|else\b|elif\b|except\b|finally\b|end\b)`)
	container    = regexp.MustCompile(`^(?:\w+ )*(?:class|impl|module|namespace|object|describe)\b`)
	// A testCall opens a test that has a title and no name.
	testCall     = regexp.MustCompile(`^\s*(?:test|it)\(\s*["'\x60](.+?)["'\x60]\s*,`)
	controlWords = []string{"if", "for", "while", "switch", "catch"}
)

// A part is a run of whole lines: a definition with its comment, or what stands between two.
type part struct {
	// name is what it defines, or empty.
	name string
	text string
}

// split cuts text at the definitions that are least indented. The parts add up to text.
func split(text string) []part {
	lines := slices.Collect(strings.Lines(text))
	return splitAt(lines, leastIndent(lines))
}

func splitAt(lines []string, depth int) []part {
	var parts []part
	from, name := 0, ""
	for i, line := range lines {
		if isBlank(line) || indentOf(line) != depth || leader.MatchString(line) || continuation.MatchString(line) {
			continue
		}
		defined := definedBy(line)
		if defined == "" && name == "" {
			continue
		}
		start := i
		for start > from && leader.MatchString(lines[start-1]) && indentOf(lines[start-1]) <= depth+1 {
			start--
		}
		if start > from {
			parts = append(parts, part{name, strings.Join(lines[from:start], "")})
		}
		from, name = start, defined
	}
	if from < len(lines) {
		parts = append(parts, part{name, strings.Join(lines[from:], "")})
	}
	return parts
}

// members cuts a class at its methods. Anything else stays whole.
func members(whole part) []part {
	lines := slices.Collect(strings.Lines(whole.text))
	if !container.MatchString(whole.heading()) {
		return []part{whole}
	}
	outer := leastIndent(lines)
	return splitAt(lines, leastIndent(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return indentOf(line) <= outer })))
}

// functionsIn cuts text at its functions and methods.
func functionsIn(text string) []part {
	var parts []part
	for _, whole := range split(text) {
		parts = append(parts, members(whole)...)
	}
	return parts
}

// smallParts is functionsIn, with each part that is too long to write again cut further.
func smallParts(text string) []part {
	var parts []part
	for _, function := range functionsIn(text) {
		for rest := function.text; rest != ""; {
			start := prompt.Head(rest, maxPartTokens)
			parts, rest = append(parts, part{function.name, start}), rest[len(start):]
		}
	}
	return parts
}

// openingOf returns a function's comment, its first line and its docstring.
func openingOf(function string) string {
	const quotes = `"""`
	var opening strings.Builder
	opened, inDocstring := false, false
	for line := range strings.Lines(function) {
		if opened && !inDocstring && !strings.HasPrefix(strings.TrimSpace(line), quotes) {
			break
		}
		opening.WriteString(line)
		opened = opened || (!isBlank(line) && !leader.MatchString(line))
		inDocstring = inDocstring != (strings.Count(line, quotes) == 1)
	}
	return opening.String()
}

// heading is the first line of a part that is no comment.
func (p part) heading() string {
	for line := range strings.Lines(p.text) {
		if !isBlank(line) && !leader.MatchString(line) {
			return strings.TrimSpace(prompt.Head(line, 30))
		}
	}
	return strings.TrimSpace(prompt.Head(p.text, 30))
}

func definedBy(line string) string {
	if title := testCall.FindStringSubmatch(line); title != nil {
		return title[1]
	}
	match := definition.FindStringSubmatch(line)
	if match == nil || slices.Contains(controlWords, match[2]) {
		return ""
	}
	return match[1] + match[2]
}

func isSmall(text string) bool { return prompt.EstimateTokens(text) <= maxPartTokens }
func isBlank(line string) bool { return strings.TrimSpace(line) == "" }
func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func leastIndent(lines []string) int {
	least := -1
	for _, line := range lines {
		if !isBlank(line) && (least < 0 || indentOf(line) < least) {
			least = indentOf(line)
		}
	}
	return max(least, 0)
}
