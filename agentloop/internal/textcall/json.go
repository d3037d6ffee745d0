package textcall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

var (
	bareKey   = regexp.MustCompile(`([{,])\s*([\w-]+)\s*:`)
	nameField = regexp.MustCompile(`["'](?:name|tool|tool_name)["']\s*:\s*["']([\w.-]+)["']`)
)

// A jsonCall is a call in any of its JSON spellings.
type jsonCall struct {
	Name       string          `json:"name"`
	Tool       string          `json:"tool"`
	ToolName   string          `json:"tool_name"`
	Arguments  json.RawMessage `json:"arguments"`
	Parameters json.RawMessage `json:"parameters"`
	Args       json.RawMessage `json:"args"`
	Input      json.RawMessage `json:"input"`
	Function   *jsonCall       `json:"function"`
	// Description is what tells the definition of a tool from a call.
	Description string `json:"description"`
}

// value reads a JSON object or list. It forgives raw line breaks and tabs in
// strings, and commas before a closing bracket. If the value is not valid
// even so, it reads nothing.
func (c *cursor) value() ([]byte, bool) {
	if !c.at("{") && !c.at("[") {
		return nil, false
	}
	text := strings.TrimLeft(c.rest, whitespace)
	var value []byte
	depth, inString, escaped := 0, false, false
	for i := range len(text) {
		b := text[i]
		switch {
		case inString && b < ' ':
			value = fmt.Appendf(value, `\u%04x`, b)
			continue
		case inString:
			inString, escaped = escaped || b != '"', !escaped && b == '\\'
		case b == '"':
			inString = true
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			depth--
		case b == ',' && closesNext(text[i+1:]):
			continue
		}
		if value = append(value, b); depth == 0 {
			if !json.Valid(value) {
				break
			}
			c.rest = text[i+1:]
			return value, true
		}
	}
	return nil, false
}

func closesNext(text string) bool {
	c := cursor{text}
	return c.at("}") || c.at("]")
}

// broken reads arguments that are not valid, up to the markup that ends their call.
func (c *cursor) broken(name, closing string) parsed {
	text, _, closed := strings.Cut(c.rest, closing)
	c.rest = c.rest[len(text):]
	return parsed{ok: name != "", calls: []Call{{Name: name, Args: []byte(text)}}, unfinished: !closed}
}

// parseArguments reads the JSON arguments of a call whose name is known.
func parseArguments(c *cursor, name, closing string) parsed {
	args, ok := c.value()
	if !ok {
		return c.broken(name, closing)
	}
	return parsed{ok: name != "", calls: []Call{{Name: name, Args: args}}}
}

// parseJSONCalls reads the calls that follow a tag: one, several in a row, or a list.
func parseJSONCalls(c *cursor, closing string) parsed {
	var calls []Call
	for {
		value, ok := c.value()
		if !ok {
			break
		}
		found := decodeCalls(value)
		if found == nil {
			return parsed{}
		}
		for _, call := range found {
			if call.Arguments == nil && value[0] == '{' {
				call.Arguments = argumentsBesideName(value, call.Name)
			}
			calls = append(calls, Call{Name: call.Name, Args: call.Arguments})
		}
		c.skip(";")
	}
	if calls != nil && !c.at(`{"name"`) {
		return parsed{ok: true, calls: calls}
	}
	name := ""
	body, _, _ := strings.Cut(c.rest, closing)
	if match := nameField.FindStringSubmatch(body); match != nil {
		name = match[1]
	}
	result := c.broken(name, closing)
	result.calls = append(calls, result.calls...)
	return result
}

// decodeCalls returns the calls in a JSON object or list, or nil if it holds anything else.
func decodeCalls(value []byte) []jsonCall {
	if value[0] == '{' {
		value = fmt.Appendf(nil, "[%s]", value)
	}
	var calls []jsonCall
	if json.Unmarshal(value, &calls) != nil || len(calls) == 0 {
		return nil
	}
	for i, call := range calls {
		if call.Function != nil {
			call = *call.Function
		}
		if call.Name = cmp.Or(call.Tool, call.ToolName, call.Name); call.Name == "" {
			return nil
		}
		for _, other := range []json.RawMessage{call.Parameters, call.Args, call.Input} {
			if call.Arguments == nil {
				call.Arguments = other
			}
		}
		calls[i] = call
	}
	return calls
}

// argumentsBesideName reads a call that has no field for its arguments, such as {"tool": "read", "path": "a"}.
func argumentsBesideName(object []byte, name string) []byte {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields) // It has been decoded before.
	for _, key := range []string{"name", "tool", "tool_name", "function"} {
		if value := string(fields[key]); value == `"`+name+`"` || key == "function" && strings.HasPrefix(value, "{") {
			delete(fields, key)
		}
	}
	args, _ := json.Marshal(fields)
	return args
}

// parsePlainJSON reads calls that no tag marks, bare or in fences. Such JSON may be an example,
// so it counts only if it calls known tools, and nothing follows it but a result that the model made up.
func (s *Scanner) parsePlainJSON(c *cursor) parsed {
	var calls []Call
	for strings.TrimSpace(c.rest) != "" && !inventedResult.MatchString(strings.TrimLeft(c.rest, whitespace)) {
		c.skip("functools") // FireFunction
		inFence := c.skip("```")
		if inFence {
			c.name()
		}
		value, ok := c.value()
		if !ok {
			return parsed{}
		}
		found := decodeCalls(value)
		if found == nil || (inFence && !c.skip("```") && strings.TrimSpace(c.rest) != "") {
			return parsed{}
		}
		for _, call := range found {
			if !s.tools.Knows(call.Name) || call.Arguments == nil || call.Description != "" {
				return parsed{}
			}
			calls = append(calls, Call{Name: call.Name, Args: call.Arguments})
		}
		c.skip("</tool_call>") // Some servers swallow the opening tag alone.
	}
	return parsed{ok: len(calls) > 0, calls: calls, untagged: true}
}
