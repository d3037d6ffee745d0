package codebase

import "strings"

// declarationFinder returns the function that names what a line of the file declares, if
// anything. That function gets a trimmed line that is not empty, and the text after it.
//
// These are habits that most languages share, not parsers. A miss costs a less tidy chunk.
func declarationFinder(path string) func(line, following string) string {
	if !isProse(path) {
		return func(line, _ string) string { return declaredName(line) }
	}
	fenced := false
	return func(line, following string) string {
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
		}
		if fenced {
			return ""
		}
		return heading(line, following)
	}
}

// heading knows those of Markdown, AsciiDoc and reStructuredText.
func heading(line, following string) string {
	if title := strings.TrimLeft(line, "#="); len(title) < len(line) && strings.HasPrefix(title, " ") {
		return title
	}
	below, _, _ := strings.Cut(following, "\n")
	if len(below) >= 3 && strings.ContainsAny(below[:1], "=-~^") && strings.Trim(below, below[:1]) == "" {
		return line
	}
	return ""
}

func declaredName(line string) string {
	rest := line
	exported := false
	for {
		word, after := firstWord(rest)
		switch roleOf(word) {
		case modifier:
			exported = exported || word == "export" || word == "pub"
			rest = strings.TrimLeft(skipBrackets(after), " ")
		case declarer:
			if after == "" || strings.IndexByte(" <*", after[0]) < 0 {
				return functionName(rest)
			}
			// Skip a Go receiver, or the type parameters of a Rust impl.
			after = strings.TrimLeft(skipBrackets(strings.TrimLeft(after, " *")), " ")
			if name, _ := firstWord(after); roleOf(name) != declarer {
				return name
			}
			rest = after
		case binder:
			name, value := firstWord(strings.TrimLeft(after, " "))
			if roleOf(name) != declarer {
				return boundName(name, value, exported)
			}
			rest = name + value
		case statement:
			return ""
		default:
			return functionName(rest)
		}
	}
}

// boundName counts a variable or a constant only if it is exported or holds a function.
func boundName(name, value string, exported bool) string {
	if exported || strings.HasSuffix(value, "=> {") || strings.Contains(value, "= function") {
		return name
	}
	return ""
}

// functionName finds a function that no keyword announces, as in C, Java or a JavaScript class.
func functionName(line string) string {
	if line == "" || !isWordByte[line[0]] || !strings.HasSuffix(line, "{") && !strings.HasSuffix(line, ")") {
		return ""
	}
	head, parameters, found := strings.Cut(line, "(")
	// Without a brace, only a type before the name tells a declaration from a call.
	isCall := strings.HasSuffix(line, ")") && !strings.Contains(head, " ")
	if !found || isCall || strings.ContainsAny(head, `=."'`) || strings.Contains(head, ": ") {
		return ""
	}
	if strings.Count(parameters, ")") != strings.Count(parameters, "(")+1 {
		return ""
	}
	start := len(head)
	for start > 0 && isWordByte[head[start-1]] {
		start--
	}
	return head[start:]
}

func firstWord(text string) (word, rest string) {
	end := 0
	for end < len(text) && isWordByte[text[end]] {
		end++
	}
	return text[:end], text[end:]
}

func skipBrackets(text string) string {
	if strings.HasPrefix(text, "(") {
		_, text, _ = strings.Cut(text, ")")
	} else if strings.HasPrefix(text, "<") {
		_, text, _ = strings.Cut(text, "> ")
	}
	return text
}

type keywordRole int

const (
	modifier  keywordRole = iota + 1 // may precede a declaration
	declarer                         // precedes the declared name
	binder                           // declares something of note only at times
	statement                        // starts a line that declares nothing
)

func roleOf(word string) keywordRole {
	switch word {
	case "export", "pub", "public", "private", "protected", "internal", "static", "final", "abstract", "async",
		"unsafe", "extern", "inline", "override", "virtual", "sealed", "suspend", "declare", "default", "typedef", "local":
		return modifier
	case "func", "function", "def", "defp", "defmodule", "fn", "fun", "sub", "class", "struct", "enum", "union", "type",
		"interface", "trait", "impl", "module", "namespace", "object", "protocol", "record":
		return declarer
	case "const", "let", "var", "val":
		return binder
	case "if", "else", "elif", "for", "foreach", "while", "switch", "case", "match", "catch", "try", "return", "throw",
		"raise", "new", "await", "yield", "defer", "go", "assert", "with", "using", "import", "from", "and", "or", "not":
		return statement
	}
	return 0
}
