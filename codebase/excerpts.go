package codebase

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxDefinitionLines bounds the excerpt of one definition.
	maxDefinitionLines = 120
	// useMargin and placeMargin are the lines shown on each side of a use, and of a line that the request points at.
	useMargin, placeMargin = 1, 20
)

// A lineRange counts from 1, and includes both ends.
type lineRange struct{ start, end int }

// A sourceFile is a candidate, cut into lines.
type sourceFile struct {
	Candidate
	kind  kind
	lines []string
}

func newSourceFile(c Candidate) *sourceFile {
	return &sourceFile{c, kindOf(c.Path, c.Text), slices.Collect(strings.Lines(c.Text))}
}

func (f *sourceFile) all() lineRange { return lineRange{1, max(len(f.lines), 1)} }

func (f *sourceFile) textOf(r lineRange) string {
	return strings.Join(f.lines[r.start-1:min(r.end, len(f.lines))], "")
}

func (f *sourceFile) around(line, margin int) lineRange {
	return lineRange{max(line-margin, 1), min(line+margin, len(f.lines))}
}

// definitions returns each definition of symbol, with the comments above it.
func (f *sourceFile) definitions(symbol string) (found []lineRange) {
	if isProse(f.Path) {
		return nil
	}
	// The index passes over most constants and variables, but a request may well name one.
	binding := regexp.MustCompile(`^(?:(?:[\w<>\[\]]+ )*|\s+(?:(?:public|private|protected|static|final|const) )+(?:\S+ )?)` +
		regexp.QuoteMeta(symbol) + `\s*(?::[^=]+)?=[^=]`)
	for i, line := range f.lines {
		if strings.Contains(line, symbol) && (declaredName(strings.TrimSpace(line)) == symbol || binding.MatchString(line)) {
			found = append(found, f.blockAt(i))
		}
	}
	return found
}

// declaring returns the file's declarations of any of names.
func (f *sourceFile) declaring(names map[string]bool) (found []lineRange) {
	for i, line := range f.lines {
		if names[declaredName(strings.TrimSpace(line))] {
			found = append(found, f.blockAt(i))
		}
	}
	return found
}

// blockAt follows indentation, which tells where a definition ends in nearly every language.
func (f *sourceFile) blockAt(index int) lineRange {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	first, last := index, index
	for first > 0 && index-first < maxDefinitionLines/4 {
		if above := strings.TrimSpace(f.lines[first-1]); above == "" || !isPreamble(above) {
			break
		}
		first--
	}
	for i := index + 1; i < min(len(f.lines), first+maxDefinitionLines); i++ {
		content := strings.TrimSpace(f.lines[i])
		if content == "" {
			continue
		}
		depth := indent(f.lines[i]) - indent(f.lines[index])
		if depth < 0 || depth == 0 && !strings.ContainsAny(content[:1], "{})]") && content != "end" {
			break
		}
		last = i
	}
	return lineRange{first + 1, last + 1}
}

// uses returns the lines that hold symbol as a whole word, with their neighbours.
func (f *sourceFile) uses(symbol string) (found []lineRange) {
	for i, line := range f.lines {
		if strings.Contains(line, symbol) && slices.Contains(identifierPattern.FindAllString(line, -1), symbol) {
			found = append(found, f.around(i+1, useMargin))
		}
	}
	return merged(found)
}

// placesIn returns the lines that a request points at, as in "cart.py:12" or a stack trace.
func (f *sourceFile) placesIn(request string) (found []lineRange) {
	place := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(path.Base(f.Path), "")) + "(?:[:(]|#L|[\"`]?,? (?:at )?(?:line|ligne) )(\\d+)")
	for _, match := range place.FindAllStringSubmatch(request, -1) {
		if line, err := strconv.Atoi(match[1]); err == nil && line >= 1 && line <= len(f.lines) {
			found = append(found, f.around(line, placeMargin))
		}
	}
	return found
}

// locate returns the lines on which the file now has text.
func (f *sourceFile) locate(text string) (lineRange, bool) {
	before, _, found := strings.Cut(f.Text, text)
	start := strings.Count(before, "\n") + 1
	return lineRange{start, start + strings.Count(text, "\n")}, found
}

// merged sorts ranges, and joins those that touch.
func merged(ranges []lineRange) (joined []lineRange) {
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b lineRange) int { return a.start - b.start }) {
		if last := len(joined) - 1; last >= 0 && r.start <= joined[last].end+1 {
			joined[last].end = max(joined[last].end, r.end)
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}
