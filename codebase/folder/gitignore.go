package folder

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// An ignoreRule is one line of a .gitignore file, as gitignore(5) defines it.
// The Go libraries for this all disagree with git on common patterns.
type ignoreRule struct {
	// base is the folder of the rule's file, from the top of the repository: empty, or with a final slash.
	base string
	// suffix is the literal end of the pattern. It rules out most paths before the expression runs.
	suffix     string
	expression *regexp.Regexp
	// anchored rules match the path from base; the others match the name alone.
	anchored, negated, foldersOnly bool
}

// ignoreRules are in the order of rising precedence.
type ignoreRules []ignoreRule

// ignores judges one path, from the top of the repository, whose parents are not ignored.
func (rules ignoreRules) ignores(path string, folder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for _, rule := range slices.Backward(rules) {
		subject := name
		if rule.anchored {
			subject = path[len(rule.base):]
		}
		if (folder || !rule.foldersOnly) && strings.HasSuffix(subject, rule.suffix) && rule.expression.MatchString(bytesAsRunes(subject)) {
			return !rule.negated
		}
	}
	return false
}

// with returns the rules followed by those of one file. It leaves the receiver as it is.
func (rules ignoreRules) with(base, file string) ignoreRules {
	rules = slices.Clip(rules)
	for line := range strings.Lines(strings.TrimPrefix(file, "\ufeff")) {
		line = trimTrailingSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{base: base}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.foldersOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		line = strings.TrimPrefix(line, "/")
		rule.suffix = line[strings.LastIndexAny(line, `*?]\/`)+1:]
		if rule.expression = compileGlob(bytesAsRunes(line)); rule.expression != nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

func trimTrailingSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && len(trimmed) < len(line) {
		return trimmed + " "
	}
	return trimmed
}

// bytesAsRunes makes an expression match byte by byte, as git does.
func bytesAsRunes(text string) string {
	if utf8.ValidString(text) && utf8.RuneCountInString(text) == len(text) {
		return text
	}
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

// compileGlob returns nil for a malformed pattern, which in git matches nothing.
func compileGlob(text string) *regexp.Regexp {
	glob := []rune(text)
	var expression strings.Builder
	for i := 0; i < len(glob); i++ {
		var piece string
		switch glob[i] {
		case '*':
			piece, i = translateStars(glob, i)
		case '?':
			piece = "[^/]"
		case '[':
			piece, i = translateClass(glob, i)
		case '\\':
			if i++; i < len(glob) {
				piece = regexp.QuoteMeta(string(glob[i]))
			}
		default:
			piece = regexp.QuoteMeta(string(glob[i]))
		}
		if piece == "" {
			return nil
		}
		expression.WriteString(piece)
	}
	compiled, _ := regexp.Compile("(?s)^" + expression.String() + "$")
	return compiled
}

// translateStars returns the expression for the stars at start, and the last place that it covers.
func translateStars(glob []rune, start int) (string, int) {
	end := start
	for end < len(glob) && glob[end] == '*' {
		end++
	}
	if end-start >= 2 && (start == 0 || glob[start-1] == '/') {
		if end == len(glob) {
			return ".*", end
		}
		if glob[end] == '/' {
			return "(?:.*/)?", end
		}
	}
	return "[^/]*", end - 1
}

var namedClass = regexp.MustCompile(`^\[:[^\]]*:\]`)

// translateClass returns the expression for the bracket at start, if it is well formed, and the place of its end.
func translateClass(glob []rune, start int) (string, int) {
	i := start + 1
	negated := i < len(glob) && (glob[i] == '!' || glob[i] == '^')
	if negated {
		i++
	}
	var members [256]bool
	low := rune(-1) // The member before, if a range can start there.
	for first := i; i < len(glob); i++ {
		if glob[i] == ']' && i > first {
			return classExpression(members, negated), i
		}
		if name := namedClass.FindString(string(glob[i:])); name != "" {
			class, err := regexp.Compile("[" + name + "]")
			if err != nil {
				break
			}
			for r := range members {
				members[r] = members[r] || class.MatchString(string(rune(r)))
			}
			i, low = i+len(name)-1, -1
			continue
		}
		isRange := glob[i] == '-' && low >= 0 && i+1 < len(glob) && glob[i+1] != ']'
		if isRange {
			i++
		}
		if glob[i] == '\\' && i+1 < len(glob) {
			i++
		}
		if !isRange {
			low, members[glob[i]] = glob[i], true
			continue
		}
		for ; low <= glob[i]; low++ {
			members[low] = true
		}
		low = -1
	}
	return "", i
}

func classExpression(members [256]bool, negated bool) string {
	choices := []string{`\x00`} // No name holds it, and it keeps an empty class valid.
	for r, member := range members {
		if member != negated && r != '/' {
			choices = append(choices, regexp.QuoteMeta(string(rune(r))))
		}
	}
	return "(?:" + strings.Join(choices, "|") + ")"
}
