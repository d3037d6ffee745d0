package textcall

import (
	"encoding/json"
	"strings"
)

// minimaxMark comes before each tag of MiniMax-M3.
const minimaxMark = "]<]minimax[>["

// A family is one way to mark calls. The text after open starts with one of leads, once white space is removed.
type family struct {
	open, close string
	leads       []string
	// parse reads what follows open, up to the closing markup.
	parse func(c *cursor, closing string) parsed
}

var jsonStarts = []string{"{", "["}

// families has the formats of the chat templates that llama.cpp collects.
var families = []family{
	{"<tool_call>", "</tool_call>", []string{"{", "[", "<function=", "```"}, parseTagged},
	{"<seed:tool_call>", "</seed:tool_call>", []string{"<function="}, parseTagged},
	{"<|python_tag|>", "<|eom_id|>", []string{""}, parseJSONCalls},
	{"<|tool_call|>", "<|end_of_text|>", jsonStarts, parseJSONCalls},     // Granite 3
	{"<tool_calls>", "</tool_calls>", jsonStarts, parseJSONCalls},        // Apriel
	{"<TOOLCALL>", "</TOOLCALL>", jsonStarts, parseJSONCalls},            // Nemotron
	{"<|START_ACTION|>", "<|END_ACTION|>", jsonStarts, parseJSONCalls},   // Command R
	{"<|function_call|>", "<|message_sep|>", jsonStarts, parseJSONCalls}, // GigaChat
	{"<|message_sep|>\n\nfunction call<|role_sep|>", "<|message_sep|>", jsonStarts, parseJSONCalls},
	{"<|tools_prefix|>", "<|tools_suffix|>", jsonStarts, parseKeyedCalls},         // Apertus
	{"<|tool_call_start|>", "<|tool_call_end|>", []string{"["}, parsePythonCalls}, // LFM
	{"<|tool_call>", "", []string{"call:"}, parseGemma},
	{"[TOOL_CALLS]", "", []string{""}, parseMistral},
	{"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>", []string{"<"}, // Kimi K2
		tokens{"<|tool_call_begin|>", "<|tool_call_argument_begin|>", "<|tool_call_end|>"}.parse},
	{"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>", []string{"<"}, // DeepSeek
		tokens{"<｜tool▁call▁begin｜>", "<｜tool▁sep｜>", "<｜tool▁call▁end｜>"}.parse},
	{"<|tool_calls|>", "<|calls|>", []string{"<"}, // Solar
		tokens{"<|tool_call:begin|>", "<|tool_call:args|>", "<|tool_call:end|>"}.parse},
	{"<minimax:tool_call>", "</minimax:tool_call>", []string{"<invoke"}, invokes("").parse},
	{"<function_calls>", "</function_calls>", []string{"<invoke"}, invokes("").parse},
	{"<｜DSML｜function_calls>", "</｜DSML｜function_calls>", []string{"<"}, invokes("｜DSML｜").parse},
	{"<｜DSML｜tool_calls>", "</｜DSML｜tool_calls>", []string{"<"}, invokes("｜DSML｜").parse},
	{minimaxMark + "<tool_call>", minimaxMark + "</tool_call>", []string{"]"},
		elements{call: minimaxMark + `<invoke name="`, callEnd: minimaxMark + "</invoke>", argument: minimaxMark + "<", tagEnd: ">"}.parse},
	{"<|open|>tools<|sep|>", "<|close|>tools<|sep|>", []string{"<"}, // Kimi K3
		elements{`<|open|>call tool="`, "<|close|>call<|sep|>", `<|open|>argument key="`, "<|close|>argument<|sep|>", "<|sep|>"}.parse},
}

// miniCPM has no markup around its calls.
var miniCPM = elements{`<function name="`, "</function>", `<param name="`, "</param>", ">"}

// answerMarks surround the answer of some families, and mean nothing to a reader.
var answerMarks = []string{
	"<|START_RESPONSE|>", "<|END_RESPONSE|>", "<|open|>response<|sep|>", "<|close|>response<|sep|>", "<|begin|>assistant", "<|content|>",
}

// tokens is a format in which special tokens surround a name and JSON arguments.
type tokens struct{ begin, separator, end string }

func (t tokens) parse(c *cursor, _ string) (result parsed) {
	for !result.unfinished && c.skip(t.begin) {
		header, found := c.until(t.separator)
		if !found {
			result.unfinished = true
			break
		}
		// Solar writes an ID before the name, and Kimi a number after it.
		name, _ := cutName(strings.TrimSpace(header[strings.LastIndexByte(header, '>')+1:]))
		if name == "function" && !c.at("{") { // DeepSeek R1 names the tool here, and fences its arguments.
			name = c.name()
			c.skip("```json")
		}
		result.add(parseArguments(c, name, t.end))
		c.skip("```")
		c.skip(t.end)
	}
	return result
}

// elements is a format like XML, in which a call and each argument have their name in the opening tag.
// Without an argumentEnd, an argument's tag is its name.
type elements struct{ call, callEnd, argument, argumentEnd, tagEnd string }

func invokes(prefix string) elements {
	return elements{"<" + prefix + `invoke name="`, "</" + prefix + "invoke>", "<" + prefix + `parameter name="`, "</" + prefix + "parameter>", ">"}
}

func (e elements) parse(c *cursor, _ string) (result parsed) {
	for !result.unfinished && c.skip(e.call) {
		result.add(e.parseCall(c))
	}
	return result
}

func (e elements) parseCall(c *cursor) parsed {
	name, args := c.name(), map[string]string{}
	c.until(e.tagEnd)
	for !c.at(e.callEnd) && c.skip(e.argument) {
		key, end := c.name(), e.argumentEnd
		if c.until(e.tagEnd); end == "" {
			end = e.argument + "/" + key + e.tagEnd
		}
		if e == miniCPM && c.skip("<![CDATA[") {
			end = "]]>" + end
		}
		value, closed := c.until(end)
		if _, repeated := args[key]; !closed || repeated {
			return malformed(name)
		}
		args[key] = value
	}
	return xmlCall(c, name, args, e.callEnd)
}

// parseKeyedCalls reads [{"name": {arguments}}].
func parseKeyedCalls(c *cursor, closing string) parsed {
	value, ok := c.value()
	var list []map[string]json.RawMessage
	if !ok || json.Unmarshal(value, &list) != nil {
		return parsed{unfinished: !strings.Contains(c.rest, closing)}
	}
	var result parsed
	for _, call := range list {
		if len(call) != 1 {
			return parsed{}
		}
		for name, args := range call {
			result.add(parsed{ok: true, calls: []Call{{Name: name, Args: args}}})
		}
	}
	return result
}

// parsePythonCalls reads [name(key="text", other=1)], or a list of JSON calls.
func parsePythonCalls(c *cursor, closing string) (result parsed) {
	if ahead := *c; ahead.skip("[") && ahead.at("{") {
		return parseJSONCalls(c, closing)
	}
	for c.skip("["); !c.skip("]"); c.skip(",") {
		name, args := c.name(), map[string]json.RawMessage{}
		valid := c.skip("(")
		for ; valid && !c.skip(")"); c.skip(",") {
			key := c.name()
			if valid = c.skip("="); valid {
				args[key], valid = c.pythonValue()
			}
		}
		encoded, err := json.Marshal(args)
		if !valid || err != nil {
			broken := c.broken(name, closing)
			broken.calls = malformed(name).calls
			result.add(broken)
			break
		}
		result.add(parsed{ok: true, calls: []Call{{Name: name, Args: encoded}}})
	}
	return result
}

var pythonWords = map[string]string{"True": "true", "False": "false", "None": "null"}

func (c *cursor) pythonValue() (value []byte, ok bool) {
	if c.at("{") || c.at("[") {
		return c.value()
	}
	quote := strings.TrimLeft(c.rest, whitespace)
	if !c.skip(`"`) && !c.skip("'") {
		word := c.name()
		if translated, ok := pythonWords[word]; ok {
			word = translated
		}
		return []byte(word), word != ""
	}
	var text []byte
	for i := 0; i < len(c.rest); i++ {
		b := c.rest[i]
		if b == quote[0] {
			c.rest = c.rest[i+1:]
			value, _ = json.Marshal(string(text)) // Strings always encode.
			return value, true
		}
		if b == '\\' && i+1 < len(c.rest) {
			if at := strings.IndexByte(`nrt\'"`, c.rest[i+1]); at >= 0 {
				b = "\n\r\t\\'\""[at]
				i++
			}
		}
		text = append(text, b)
	}
	return nil, false
}
