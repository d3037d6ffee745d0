package guided

import (
	"regexp"
	"slices"
	"strings"
)

// bareImport is a line of a list of imports in Go.
var bareImport = regexp.MustCompile(`^\t("[\w./-]+")`)

// merge returns what is to replace old, given what the model wrote for it. Small models often
// write only the definitions that they changed, so what they left out stays, unless mayGo lets it go.
func merge(old, written string, mayGo func(part) bool) string {
	if isBlank(written) {
		return old
	}
	written = withMarginsOf(old, written)
	before := split(old)
	after := withClassesWhole(before, split(written), mayGo)
	if len(before) == 0 || len(after) == 0 {
		return written
	}
	// What stands above the first definition, such as the imports.
	if before[0].name == "" && after[0].name != "" && len(before) > 1 {
		after = slices.Insert(after, 0, before[0])
	}
	versions := versionsOf(before, after)
	hasStatements := find(after[1:], "") >= 0
	isWhole := true
	for i, p := range before {
		isLeftOut := p.name != "" && versions[i] < 0 || p.name == "" && i > 0 && !hasStatements && !strings.Contains(written, p.heading())
		isWhole = isWhole && (!isLeftOut || mayGo(p))
	}
	if isWhole {
		return join(after)
	}

	var merged, added []part
	for i, kept := range before {
		switch {
		case versions[i] >= 0:
			merged = append(merged, part{kept.name, withMarginsOf(kept.text, after[versions[i]].text)})
		case i == 0 && kept.name == "":
			merged = append(merged, part{"", withMarginsOf(kept.text, withLinesOf(kept.text, after[0].text))})
		case kept.name == "" || !mayGo(kept):
			merged = append(merged, kept)
		}
	}
	for i, p := range after {
		if p.name != "" && !slices.Contains(versions, i) {
			added = append(added, p)
		}
	}
	// New definitions follow the last old one, ahead of any code that uses them.
	end := len(merged)
	for end > 0 && merged[end-1].name == "" {
		end--
	}
	gap := trailingSpace(before[max(len(before)-2, 0)].text)
	for i := range added {
		added[i].text = strings.TrimRight(added[i].text, " \t\n") + gap
	}
	if len(added) > 0 && end > 0 {
		merged[end-1].text = strings.TrimRight(merged[end-1].text, " \t\n") + gap
	}
	return withMarginsOf(old, join(slices.Insert(merged, end, added...)))
}

// versionsOf returns, for each part of before, which part of after is its new version, or -1. Several
// definitions may share a name, as the methods of two types do: the one whose first line is most alike is meant.
func versionsOf(before, after []part) []int {
	versions := slices.Repeat([]int{-1}, len(before))
	for at, written := range after {
		meant, mostShared := -1, -1
		for i, old := range before {
			if old.name == "" || old.name != written.name || versions[i] >= 0 {
				continue
			}
			if shared, _ := commonEnds([]byte(old.heading()), []byte(written.heading())); shared > mostShared {
				meant, mostShared = i, shared
			}
		}
		if meant >= 0 {
			versions[meant] = at
		}
	}
	return versions
}

// replaceLines replaces old in text, where it begins a line if it does so anywhere: "a = 1" is also the end of "data = 1".
func replaceLines(text, old, fresh string) string {
	if at := strings.Index("\n"+text, "\n"+old); at >= 0 {
		return text[:at] + fresh + text[at+len(old):]
	}
	return strings.Replace(text, old, fresh, 1)
}

func find(parts []part, name string) int {
	return slices.IndexFunc(parts, func(p part) bool { return p.name == name })
}

// withClassesWhole merges into their classes the methods that were written alone, or in a class that lacks its others.
func withClassesWhole(before, after []part, mayGo func(part) bool) []part {
	for i, class := range before {
		methods := members(class)
		if len(methods) < 2 {
			continue
		}
		var written []part
		var closingDepth int
		at := versionsOf(before, after)[i]
		if at >= 0 {
			written, closingDepth = members(after[at])[1:], indentOf(after[at].text)
		} else {
			isMethod := func(p part) bool {
				return p.name != "" && find(before, p.name) < 0 && (find(methods, p.name) > 0 || indentOf(p.text) > indentOf(class.text) || strings.Contains(p.heading(), "(self"))
			}
			if at = slices.IndexFunc(after, isMethod); at < 0 {
				continue
			}
			written = slices.DeleteFunc(slices.Clone(after), func(p part) bool { return !isMethod(p) })
			after, closingDepth = slices.Insert(slices.DeleteFunc(after, isMethod), at, class), indentOf(written[0].text)-1
		}
		lacksMethod := false
		for m, version := range versionsOf(methods[1:], written) {
			lacksMethod = lacksMethod || (version < 0 && methods[m+1].name != "" && !mayGo(methods[m+1]))
		}
		if len(written) == 0 || (!lacksMethod && after[at] != class) {
			continue
		}
		// The bracket that closes a class is no part of its last method.
		body, end := cutClosing(join(methods[1:]), indentOf(class.text))
		fresh, _ := cutClosing(join(written), closingDepth)
		after[at].text = withMarginsOf(class.text, methods[0].text+merge(body, fresh, mayGo)+end)
	}
	return after
}

// cutClosing cuts text before its last line, if that is a closing bracket indented by no more than depth.
func cutClosing(text string, depth int) (before, closing string) {
	at := strings.LastIndexByte(strings.TrimRight(text, " \t\n"), '\n') + 1
	if continuation.MatchString(text[at:]) && indentOf(text[at:]) <= depth {
		return text[:at], text[at:]
	}
	return text, ""
}

// withLinesOf returns written if it has all the lines of old, and else old with the lines that are new.
func withLinesOf(old, written string) string {
	missing := func(from, in string) (lines string) {
		for line := range strings.Lines(from) {
			if !strings.Contains(in, strings.TrimSpace(line)) {
				lines += bareImport.ReplaceAllString(line, "import $1")
			}
		}
		return lines
	}
	if missing(old, written) == "" {
		return written
	}
	return strings.TrimRight(old, " \t\n") + "\n" + missing(written, old)
}

// withMarginsOf gives text the indentation of old, and the blank lines at its end.
func withMarginsOf(old, text string) string {
	if isBlank(old) {
		return strings.Trim(text, "\n") + "\n"
	}
	lines := slices.Collect(strings.Lines(strings.Trim(text, "\n")))
	oldLines := slices.Collect(strings.Lines(strings.TrimLeft(old, "\n")))
	if depth := leastIndent(oldLines); depth > 0 && leastIndent(lines) == 0 {
		for i, line := range lines {
			if !isBlank(line) {
				lines[i] = oldLines[0][:min(depth, indentOf(oldLines[0]))] + line
			}
		}
	}
	leading := old[:len(old)-len(strings.TrimLeft(old, "\n"))]
	return leading + strings.TrimRight(strings.Join(lines, ""), " \t\n") + trailingSpace(old)
}

func trailingSpace(text string) string { return text[len(strings.TrimRight(text, " \t\n")):] }

func join(parts []part) string {
	var text strings.Builder
	for _, p := range parts {
		text.WriteString(p.text)
	}
	return text.String()
}

// difference returns the fewest whole lines of before that occur once in it and hold all that
// differs from after, with what replaces them.
func difference(before, after string) (oldString, newString string) {
	old, fresh := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	head, tail := commonEnds(old, fresh)
	for {
		oldString = strings.Join(old[head:len(old)-tail], "")
		isUnique := !isBlank(oldString) && strings.Index(before, oldString) == strings.LastIndex(before, oldString)
		if isUnique || head+tail == 0 {
			return oldString, strings.Join(fresh[head:len(fresh)-tail], "")
		}
		head, tail = max(head-1, 0), max(tail-1, 0)
	}
}

// commonEnds returns how many items two lists share at their starts, and how many more at their ends.
func commonEnds[T comparable](a, b []T) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for tail < shorter-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// codeIn returns the code of a reply that was to be one fenced block. A server that began the
// reply for the model leaves out the opening fence, and a stop sequence the closing one.
func codeIn(reply, fence string) string {
	lines := slices.Collect(strings.Lines(reply))
	isFence := func(line string) bool { return strings.HasPrefix(line, fence) }
	first := slices.IndexFunc(lines, isFence)
	// A model may close the block at once, and open one of its own after some words.
	if named := slices.IndexFunc(lines, func(line string) bool { return isFence(line) && strings.TrimSpace(line) != fence }); first == 0 && named > 0 {
		first = named
	}
	if first >= 0 && (first == 0 || strings.TrimSpace(lines[first]) != fence) {
		lines = lines[first+1:]
		first = slices.IndexFunc(lines, isFence)
	}
	if first >= 0 {
		lines = lines[:first]
	}
	return strings.Join(lines, "")
}
