package textcall

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// parsed is what a format made of the start of a text.
type parsed struct {
	// ok is set if the text starts with the format's markup, and rest is what follows that.
	ok       bool
	rest     string
	calls    []Call
	thinking string
	// unfinished is set if the text ends before the call does.
	unfinished bool
	// untagged is set if no markup says that the calls are calls.
	untagged bool
}

// add takes in the next call of a list.
func (p *parsed) add(next parsed) {
	if p.unfinished = next.unfinished; next.ok {
		p.ok, p.calls = true, append(p.calls, next.calls...)
	}
}

// A cursor reads markup, and skips the white space before each part.
type cursor struct{ rest string }

func (c *cursor) skip(markup string) bool {
	rest, ok := strings.CutPrefix(strings.TrimLeft(c.rest, whitespace), markup)
	if ok {
		c.rest = rest
	}
	return ok
}

func (c *cursor) at(markup string) bool {
	return strings.HasPrefix(strings.TrimLeft(c.rest, whitespace), markup)
}

func (c *cursor) name() (name string) {
	name, c.rest = cutName(strings.TrimLeft(c.rest, whitespace))
	return name
}

// until reads past markup and returns what came before it. Without it, it reads everything.
func (c *cursor) until(markup string) (text string, found bool) {
	text, c.rest, found = strings.Cut(c.rest, markup)
	return text, found
}

// parse reads the call that text starts with.
func (s *Scanner) parse(text string) parsed {
	c := &cursor{text}
	result := s.parseAt(c)
	result.rest = c.rest
	return result
}

func (s *Scanner) parseAt(c *cursor) parsed {
	for _, family := range families {
		if c.skip(family.open) {
			result := family.parse(c, family.close)
			c.skip(family.close)
			return result
		}
	}
	switch {
	case slices.ContainsFunc(answerMarks, c.skip):
		return parsed{ok: true}
	case c.at("<function="):
		result := parseTagged(c, "</tool_call>")
		c.skip("</tool_call>")
		return result
	case c.at(miniCPM.call):
		return miniCPM.parse(c, "")
	case c.at("<|"):
		return parseHarmony(c)
	case c.skip(">>>"): // Functionary
		name := c.name()
		args, ok := c.value()
		return parsed{ok: ok, calls: []Call{{Name: name, Args: args}}, untagged: true}
	}
	return s.parsePlainJSON(c)
}

// parseTagged reads what follows <tool_call>: JSON (Hermes, Qwen), or XML (Qwen3-Coder, GLM).
func parseTagged(c *cursor, closing string) parsed {
	if fenced := c.skip("```json") || c.skip("```"); fenced || c.at("{") || c.at("[") {
		result := parseJSONCalls(c, closing)
		if fenced {
			c.skip("```")
		}
		return result
	}
	if c.skip("<function=") {
		return parseFunction(c)
	}
	name, args := c.name(), map[string]string{}
	for c.skip("<arg_key>") {
		key, _ := c.until("</arg_key>")
		c.skip("<arg_value>")
		value, closed := c.until("</arg_value>")
		if !closed {
			return malformed(name)
		}
		args[strings.TrimSpace(key)] = value
	}
	return xmlCall(c, name, args, closing)
}

func parseFunction(c *cursor) parsed {
	name, args := c.name(), map[string]string{}
	if name == "" || !c.skip(">") {
		return parsed{unfinished: c.rest == ""}
	}
	if c.at("{") { // Llama 3.1 puts JSON here.
		result := parseArguments(c, name, "</function>")
		c.skip("</function>")
		return result
	}
	ambiguous := false
	for c.skip("<parameter=") {
		key, _ := c.until(">")
		value, closed := parameterValue(c)
		if !closed {
			return malformed(name)
		}
		// The format puts one line break on each side of a value.
		key, value = strings.TrimSpace(key), strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		if earlier, repeated := args[key]; repeated && earlier != value {
			ambiguous = true // One of the two may be markup inside another value.
		}
		args[key] = value
	}
	result := xmlCall(c, name, args, "</function>")
	if ambiguous {
		result.calls = malformed(name).calls
	}
	return result
}

// valueClosed is a </parameter> that more of the call follows: any other is part of the
// value. Qwen3-Coder often leaves the tag out, so the end of the call closes a value too.
const valueClosed = `(</parameter>)\s*(?:<parameter=|</function>|</tool_call>|$)|</function>\s*(?:</tool_call>|$)`

// So does the next parameter. Where values have lines of their own, it must start a line.
var (
	blockValueEnd  = regexp.MustCompile(valueClosed + `|(?m:^)[ \t]*<parameter=[\w-]+>`)
	inlineValueEnd = regexp.MustCompile(valueClosed + `|<parameter=[\w-]+>`)
)

func parameterValue(c *cursor) (value string, closed bool) {
	valueEnd := inlineValueEnd
	if strings.HasPrefix(c.rest, "\n") {
		valueEnd = blockValueEnd
	}
	end := valueEnd.FindStringSubmatchIndex(c.rest)
	if end == nil {
		c.rest = ""
		return "", false
	}
	value, c.rest = c.rest[:end[0]], c.rest[max(end[0], end[3]):]
	return value, true
}

// xmlCall ends a call whose values are all text. A model may leave out the closing tag at the end of its message.
func xmlCall(c *cursor, name string, args map[string]string, closing string) parsed {
	closed := c.skip(closing) || c.at("</tool_call>")
	if !closed && (len(args) == 0 || strings.TrimSpace(c.rest) != "") {
		return parsed{unfinished: !strings.Contains(c.rest, closing)}
	}
	encoded, _ := json.Marshal(args) // Strings always encode.
	return parsed{ok: true, calls: []Call{{Name: name, Args: encoded}}, unfinished: !closed}
}

// malformed is a call that has a name but ends in the middle of its arguments. The model is told.
func malformed(name string) parsed {
	return parsed{ok: true, calls: []Call{{Name: name, Args: []byte("{")}}, unfinished: true}
}

// parseMistral reads name[ARGS]{...}, or the list of JSON calls of older models.
func parseMistral(c *cursor, _ string) parsed {
	if c.at("[") || c.at("{") {
		return parseJSONCalls(c, "[TOOL_CALLS]")
	}
	name := c.name()
	if c.skip("[CALL_ID]") {
		c.name()
	}
	if !c.skip("[ARGS]") && !c.at("{") {
		return parsed{unfinished: startsWith(c.rest, "[ARGS]") == maybe}
	}
	return parseArguments(c, name, "[TOOL_CALLS]")
}

// parseHarmony reads one message of gpt-oss: a call, thinking, or the header of the answer.
func parseHarmony(c *cursor) parsed {
	header, found := c.until("<|message|>")
	if !found || len(header) > maxLookahead {
		return parsed{unfinished: !found}
	}
	if _, recipient, isCall := strings.Cut(header, "to="); isCall {
		name, _ := cutName(recipient)
		result := parseArguments(c, name, "<|call|>")
		c.skip("<|call|>")
		return result
	}
	if strings.Contains(header, "final") {
		c.rest = strings.TrimSuffix(strings.TrimSuffix(c.rest, "<|return|>"), "<|end|>")
		return parsed{ok: true}
	}
	thinking, _ := c.until("<|end|>")
	return parsed{ok: true, thinking: thinking}
}

// parseGemma reads call:name{key:<|"|>text<|"|>,other:1}<tool_call|>.
func parseGemma(c *cursor, _ string) parsed {
	c.skip("call:")
	name := c.name()
	body, closed := c.until("<tool_call|>")
	var args []byte
	for i, part := range strings.Split(body, `<|"|>`) {
		if i%2 == 0 {
			args = append(args, bareKey.ReplaceAllString(part, `$1"$2":`)...)
			continue
		}
		quoted, _ := json.Marshal(part) // Strings always encode.
		args = append(args, quoted...)
	}
	return parsed{ok: name != "", calls: []Call{{Name: name, Args: args}}, unfinished: !closed}
}
