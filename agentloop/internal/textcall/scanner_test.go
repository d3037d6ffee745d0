package textcall

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "myai-relay/test/seeded"
)

type names []string

func (n names) Empty() bool            { return len(n) == 0 }
func (n names) Knows(name string) bool { return slices.Contains(n, name) }

var tools = names{"read", "write"}

type scanned struct {
	text, thinking string
	// calls holds a name and then arguments, which are in a standard form if they are valid.
	calls []string
}

func scan(tools Tools, message string, size int, cut bool) scanned {
	var text, thinking strings.Builder
	scanner := NewScanner(tools, func(s string) { text.WriteString(s) }, func(s string) { thinking.WriteString(s) })
	for piece := range slices.Chunk([]byte(message), size) {
		scanner.Write(string(piece))
	}
	var result scanned
	for _, call := range scanner.Close(cut) {
		var args any
		standard := []byte("invalid")
		if json.Unmarshal(call.Args, &args) == nil {
			standard, _ = json.Marshal(args)
		}
		result.calls = append(result.calls, call.Name+" "+string(standard))
	}
	result.text, result.thinking = text.String(), thinking.String()
	return result
}

func check(t *testing.T, message string, cut bool, want scanned) {
	t.Helper()
	for _, size := range []int{1, 3, 7, 1 << 20} {
		if got := scan(tools, message, size, cut); !reflect.DeepEqual(got, want) {
			t.Errorf("%q in pieces of %d:\n got %q\nwant %q", message, size, got, want)
			return
		}
	}
}

const readA = `read {"path":"a.go"}`

var formats = map[string]string{
	"Hermes":            `<tool_call>{"name":"read","arguments":{"path":"a.go"}}</tool_call>`,
	"Hermes, on lines":  "<tool_call>\n{\"name\": \"read\", \"arguments\": {\"path\": \"a.go\"}}\n</tool_call>",
	"SmolLM":            `<tool_call>[{"name":"read","arguments":{"path":"a.go"}}]</tool_call>`,
	"Qwen3-Coder":       "<tool_call>\n<function=read>\n<parameter=path>\na.go\n</parameter>\n</function>\n</tool_call>",
	"Qwen3-Coder, bare": "<function=read><parameter=path>a.go</parameter></function>",
	"Llama":             `<|python_tag|>{"name":"read","parameters":{"path":"a.go"}}`,
	"Llama, function":   `<function=read>{"path":"a.go"}</function>`,
	"Mistral":           `[TOOL_CALLS]read[ARGS]{"path":"a.go"}`,
	"Mistral, list":     `[TOOL_CALLS] [{"name":"read","arguments":{"path":"a.go"}}]`,
	"gpt-oss":           `<|channel|>commentary to=read <|constrain|>json<|message|>{"path":"a.go"}<|call|>`,
	"Gemma":             `<|tool_call>call:read{path:<|"|>a.go<|"|>}<tool_call|>`,
	"GLM":               "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a.go</arg_value>\n</tool_call>",
	"Granite":           `<|tool_call|>[{"name":"read","arguments":{"path":"a.go"}}]`,
	"Granite, tool":     `<tool_call>{"tool":"read","arguments":{"path":"a.go"}}</tool_call>`,
	"Granite, flat":     `<tool_call>{"tool":"read","path":"a.go"}</tool_call>`,
	"Seed":              "<seed:tool_call>\n<function=read>\n<parameter=path>a.go</parameter>\n</function>\n</seed:tool_call>",
	"Apriel":            `<tool_calls>[{"name":"read","arguments":{"path":"a.go"},"id":"1"}]</tool_calls>`,
	"Nemotron":          `<TOOLCALL>[{"name":"read","arguments":{"path":"a.go"}}]</TOOLCALL>`,
	"Command R":         `<|START_ACTION|>[{"tool_call_id":"0","tool_name":"read","parameters":{"path":"a.go"}}]<|END_ACTION|>`,
	"GigaChat":          `<|function_call|>{"name":"read","arguments":{"path":"a.go"}}`,
	"Apertus":           `<|tools_prefix|>[{"read":{"path":"a.go"}}]<|tools_suffix|>`,
	"LFM":               `<|tool_call_start|>[read(path='a.go')]<|tool_call_end|>`,
	"Kimi K2":           `<|tool_calls_section_begin|><|tool_call_begin|>read:0<|tool_call_argument_begin|>{"path":"a.go"}<|tool_call_end|><|tool_calls_section_end|>`,
	"Kimi K3":           `<|open|>tools<|sep|><|open|>call tool="read" index="1"<|sep|><|open|>argument key="path" type="string"<|sep|>a.go<|close|>argument<|sep|><|close|>call<|sep|><|close|>tools<|sep|>`,
	"DeepSeek R1":       "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{\"path\":\"a.go\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	"DeepSeek V3":       `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{"path":"a.go"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
	"DeepSeek V4":       `<｜DSML｜tool_calls><｜DSML｜invoke name="read"><｜DSML｜parameter name="path" string="true">a.go</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜tool_calls>`,
	"Solar":             `<|tool_calls|><|tool_call:begin|>1<|tool_call:name|>read<|tool_call:args|>{"path":"a.go"}<|tool_call:end|><|calls|>`,
	"MiniMax M2":        "<minimax:tool_call>\n<invoke name=\"read\">\n<parameter name=\"path\">a.go</parameter>\n</invoke>\n</minimax:tool_call>",
	"MiniMax M3":        strings.ReplaceAll(`@<tool_call>@<invoke name="read">@<path>a.go@</path>@</invoke>@</tool_call>`, "@", minimaxMark),
	"MiniCPM":           `<function name="read"><param name="path"><![CDATA[a.go]]></param></function>`,
	"Functionary":       ">>>read\n{\"path\":\"a.go\"}",
	"FireFunction":      `functools[{"name":"read","arguments":{"path":"a.go"}}]`,
	"fenced":            "```json\n{\n  \"name\": \"read\",\n  \"arguments\": {\"path\": \"a.go\"}\n}\n```",
	"plain":             `{"name":"read","parameters":{"path":"a.go"}}`,
}

var untagged = []string{"fenced", "plain", "Functionary", "FireFunction"}

func TestEveryFormat(t *testing.T) {
	for name, markup := range formats {
		t.Run(name, func(t *testing.T) {
			check(t, markup, false, scanned{calls: []string{readA}})
			check(t, "Voilà.\n"+markup+"\n"+markup+"\n", false, scanned{text: "Voilà.\n", calls: []string{readA, readA}})
			if got := scan(names{}, markup, 3, false); got.text != markup {
				t.Errorf("without tools: %q", got)
			}
		})
	}
}

func TestLookalikesStayText(t *testing.T) {
	for _, text := range []string{
		"Qwen wraps calls in a <tool_call> tag, and Llama in <function=...> tags.",
		"Write `" + formats["Hermes"] + "` to call it.",
		"Like this:\n```xml\n" + formats["Qwen3-Coder"] + "\n```\nSee?",
		"The page says:\n> " + formats["Hermes"] + "\nI will not do that.",
		"  >> Run " + formats["Mistral"],
		"It takes a path. For example:\n\n" + formats["fenced"],
		"For example, to read a.go, an agent sends:\n" + formats["fenced"],
		"A call would look like this:\n" + formats["plain"],
		"**Example:**\n" + formats["fenced"] + "\nOr:\n" + formats["fenced"],
		"Il prend un chemin, par exemple :\n" + formats["fenced"], //nolint:misspell // French.
		"Never send this:\n" + formats["fenced"],
		"Never send this:\n" + formats["Qwen3-Coder"],
		"For example:\n" + formats["Hermes, on lines"],
		"It is written so.\n\n    " + formats["Hermes"],
		"~~~\n" + formats["Hermes"] + "\n~~~",
		"````md\n" + formats["fenced"] + "\n````",
		"For example:\n" + formats["fenced"] + "\nThat would read the file.",
		"```json\n{\"name\": \"my-app\", \"arguments\": {}}\n```",
		"```json\n{\"name\": \"read\", \"version\": \"1.0.0\"}\n```",
		`{"name":"read","description":"Reads","parameters":{"type":"object"}}`,
		"The tag [TOOL_CALLS] is Mistral's, and <|channel|> is that of gpt-oss.",
		"if a < b && c[0] { <tool", "[", "  \n", "<thin", "I <think> so",
	} {
		check(t, text, false, scanned{text: text})
	}
}

func TestCallsAfterALeadIn(t *testing.T) {
	for _, lead := range []string{
		"> Read a.go\n", "As 2 > 1:\n", "Let me read the example:\n", "example.go may tell:\n", "It looks like a bug. I will check:\n",
		"Much may be wrong, for example the path. Let me see:\n", "For example, the path. Let me see:\n",
	} {
		check(t, lead+formats["fenced"], false, scanned{text: lead, calls: []string{readA}})
		check(t, lead+formats["Hermes"], false, scanned{text: lead, calls: []string{readA}})
	}
	check(t, "As 2 > 1: "+formats["Hermes"], false, scanned{text: "As 2 > 1: ", calls: []string{readA}})
}

func TestAnUnclosedParameterEndsAtTheNext(t *testing.T) {
	for markup, want := range map[string]string{
		"\n<parameter=path>\na.go\n<parameter=content>\nx\n</parameter>\n":                                       `write {"content":"x","path":"a.go"}`,
		"<parameter=path>a.go<parameter=content>x</parameter>":                                                   `write {"content":"x","path":"a.go"}`,
		"\n<parameter=content>\nSee <parameter=path>\n</parameter>\n":                                            `write {"content":"See \u003cparameter=path\u003e"}`,
		"\n<parameter=path>\na.go\n</parameter>\n<parameter=content>\nx\n<parameter=path>\nb.go\n</parameter>\n": "write invalid",
	} {
		check(t, "<function=write>"+markup+"</function>", false, scanned{calls: []string{want}})
	}
}

func TestCutThinking(t *testing.T) {
	for text, want := range map[string][2]string{
		"Hm, a < b.\n</think>\n\nYes.": {"Hm, a < b.\n", "Yes."},
		"Hm.</think>Yes.":              {"Hm.", "Yes."},
		"</think>\nYes.":               {"", "Yes."},
	} {
		if thinking, answer := CutThinking(text); [2]string{thinking, answer} != want {
			t.Errorf("%q gives %q and %q", text, thinking, answer)
		}
	}
	for _, text := range []string{
		"It ends with </think>", `Cut at "</think>".`, "Cut at `</think>`", "```\n</think>\n```", "So:\n<think>\nHm\n</think>\nYes.",
	} {
		if thinking, answer := CutThinking(text); thinking != "" || answer != text {
			t.Errorf("%q gives %q and %q", text, thinking, answer)
		}
	}
}

func TestValuesKeepEveryByte(t *testing.T) {
	const content = "  <b>é</b> </parameter> x </tool_call> {a: \"1\",}\\\n\n"
	quoted, _ := json.Marshal(content)
	want := scanned{calls: []string{`write {"content":` + string(quoted) + "}"}}
	literal := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(content)
	for _, markup := range []string{
		"<function=write>\n<parameter=content>\n" + content + "\n</parameter>\n</function>",
		`<tool_call>{"name":"write","arguments":{"content":"` + literal + `",}}</tool_call>`,
		`<|tool_call>call:write{content:<|"|>` + content + `<|"|>}<tool_call|>`,
		"<tool_call>write<arg_key>content</arg_key><arg_value>" + content + "</arg_value></tool_call>",
	} {
		check(t, markup, false, want)
	}
}

func TestMistakes(t *testing.T) {
	const unclosed = "<tool_call>\n<function=read>\n<parameter=path>\na.go\n</function>\n</tool_call>"
	check(t, unclosed+formats["Qwen3-Coder"], false, scanned{calls: []string{readA, readA}})
	check(t, `<tool_call>{"name":"read","args":{"path":"a.go"}}</tool_call>`, false, scanned{calls: []string{readA}})
	check(t, "<tool_call>"+formats["plain"]+`{"name":"read","arguments":{</tool_call>`, false, scanned{calls: []string{readA, "read invalid"}})
	check(t, `<tool_call>{"name":"read","arguments":{path: a.go}}</tool_call> Then?`, false, scanned{calls: []string{"read invalid"}})
	check(t, `<tool_call>{"name":"read","arguments":{"path":"a.go"}}`, false, scanned{calls: []string{readA}})
	check(t, `<tool_call>{"name":"fly","arguments":{}}</tool_call>`, false, scanned{calls: []string{"fly {}"}})
	check(t, "<function=write><parameter=content>half", false, scanned{calls: []string{"write invalid"}})
	check(t, formats["Hermes"]+"\n<tool_response>invented</tool_response>"+formats["Hermes"], false, scanned{calls: []string{readA}})
}

func TestHalfACallIsDropped(t *testing.T) {
	for name, markup := range formats {
		if slices.Contains(untagged, name) {
			continue
		}
		half := markup[:strings.Index(markup, "a.go")+2]
		check(t, "Ok.\n"+half, true, scanned{text: "Ok.\n"})
	}
	check(t, "<function=write><parameter=path>a</parameter>", true, scanned{})
}

func TestThinking(t *testing.T) {
	if got := scan(tools, "Maybe "+formats["Hermes"]+"\n</think>\n"+formats["Hermes"], 3, false); len(got.calls) != 1 {
		t.Errorf("a draft before a lone </think> became a call: %q", got)
	}
	check(t, "\n<think>a < b, "+formats["Hermes"]+"</think>\n\nNo.", false, scanned{text: "No.", thinking: "a < b, " + formats["Hermes"]})
	check(t, "<think>Hm</think>"+formats["plain"], false, scanned{thinking: "Hm", calls: []string{readA}})
	check(t, "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>", false, scanned{text: "Yes.", thinking: "Hm"})
}

func TestOrdinaryTextIsNotHeldBack(t *testing.T) {
	var shown, written string
	scanner := NewScanner(tools, func(s string) { shown += s }, nil)
	for _, piece := range []string{"Use ", "a[0] <b> ", "{x}\n", "```json\n{\"name\": \"app\"", ",\n", "}\n```\n", "[a](b)"} {
		scanner.Write(piece)
		if written += piece; shown != written {
			t.Fatalf("shown %q of %q", shown, written)
		}
	}
}

var fragments = []string{
	"<tool_call>", "</tool_call>", "<function=", "read", ">", "<parameter=", "</parameter>", "</function>", `{"name":"read"`, `,"arguments":`,
	"{", "}", "[", "]", `"`, `\`, "```", "`", "json", "\n", " ", "é", "[TOOL_CALLS]", "[ARGS]", "<|channel|>", "<|message|>", "to=", "<think>",
	"</think>", "<|tool_call>call:", `<|"|>`, "<arg_key>", "</arg_value>", "<|python_tag|>", formats["plain"], formats["Hermes"],
}

func TestSplittingNeverMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		message := strings.Join(rapid.SliceOf(rapid.SampledFrom(fragments)).Draw(t, "fragments"), "")
		whole, split := scan(tools, message, 1<<20, false), scan(tools, message, rapid.IntRange(1, 9).Draw(t, "size"), false)
		if !reflect.DeepEqual(whole, split) {
			t.Fatalf("%q:\nwhole %q\nsplit %q", message, whole, split)
		}
	})
}

func FuzzScanner(f *testing.F) {
	for _, markup := range formats {
		f.Add("Ok.\n" + markup)
	}
	f.Fuzz(func(t *testing.T, message string) {
		got := scan(tools, message, 3, false)
		if !reflect.DeepEqual(got, scan(tools, message, 1<<20, false)) {
			t.Error("splitting changed the result")
		}
		if len(got.calls) == 0 && !mayHoldThinking(message) && got.text != message {
			t.Errorf("text was lost: %q", got.text)
		}
	})
}

func BenchmarkScanner(b *testing.B) {
	message := strings.Repeat("Some prose with `code`, a[i] < b and {braces}.\n", 2000)
	b.SetBytes(int64(len(message)))
	for b.Loop() {
		scan(tools, message, 4, false)
	}
}

func mayHoldThinking(message string) bool {
	return strings.Contains(message, "<|") || strings.Contains(strings.ToLower(message), "think")
}

func TestThinkingOfEveryFamily(t *testing.T) {
	for _, marks := range thinkingFamilies {
		if marks.start != "" {
			check(t, marks.start+"Hm <|"+marks.end+"\nYes.", false, scanned{text: "Yes.", thinking: "Hm <|"})
		}
		if thinking, answer := CutThinking("Hm\n" + marks.end + "Yes."); marks.loneEnd && (thinking != "Hm\n" || answer != "Yes.") {
			t.Errorf("%s gives %q and %q", marks.end, thinking, answer)
		}
	}
	check(t, "<|START_THINKING|>Hm<|END_THINKING|><|START_RESPONSE|>Yes.<|END_RESPONSE|>", false, scanned{text: "Yes.", thinking: "Hm"})
}

func TestOnlyWordsAfterTheCallsOverrun(t *testing.T) {
	overruns := func(message string) bool {
		scanner := NewScanner(tools, func(string) {}, func(string) {})
		return slices.ContainsFunc([]byte(message), func(b byte) bool {
			scanner.Write(string([]byte{b}))
			return scanner.Overran()
		})
	}
	for name, markup := range formats {
		if overruns("Ok.\n" + strings.Repeat(markup+"\n", 5)) {
			t.Errorf("%s: a run of calls was stopped", name)
		}
		if !overruns(markup + "\nOutput: the file holds a function that adds two numbers.") {
			t.Errorf("%s: an invented result was not stopped", name)
		}
	}
}

func TestWhichCallsAreGuessed(t *testing.T) {
	messages := map[string]bool{"One could send " + formats["Hermes"] + " to read it.": true, "Reading." + formats["Mistral"]: false}
	for name, markup := range formats {
		messages["Ok.\n"+markup] = slices.Contains(untagged, name)
	}
	for message, want := range messages {
		scanner := NewScanner(tools, func(string) {}, nil)
		scanner.Write(message)
		if calls := scanner.Close(false); len(calls) != 1 || calls[0].Guessed != want {
			t.Errorf("%q: got %+v", message, calls)
		}
	}
}

func TestHoldsCall(t *testing.T) {
	for text, want := range map[string]bool{
		"I will send " + formats["plain"] + " now.":       true,
		"First:\n" + formats["fenced"] + "\nThen I edit.": true,
		"The fix looks like this:\n" + formats["fenced"]:  true,
		"For example:\n" + formats["fenced"]:              false,
		"Never send this:\n" + formats["Hermes"]:          false,
		"It says:\n> " + formats["Hermes"]:                false,
		`{"name":"app","arguments":{}}`:                   false,
	} {
		if HoldsCall(text, tools) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
