package repair_test

import (
	"encoding/json"
	"strings"
	"testing"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/repair"
	"myai-relay/test/sampletools"
)

func toolbox() *repair.Toolbox {
	tools := &repair.Toolbox{}
	workspace := sampletools.Offer(event.Workspace{Agents: []event.Agent{{Name: "developer"}}})
	for _, tool := range agentloop.NewStart("", &workspace).Tools {
		tools.Add(tool.Name, tool.Parameters)
	}
	return tools
}

func TestForgiven(t *testing.T) {
	const question = `ask_user {"questions":[{"options":[{"label":"a"},{"label":"b"}],"question":"Which?"}]}`
	for given, want := range map[string]string{
		`read_file {"path":"a","offset":"10","limit":5.0}`:                               `read_file {"limit":5,"offset":10,"path":"a"}`,
		`read_file "{\"path\":\"a\"}"`:                                                   `read_file {"path":"a"}`,
		`functions.ReadFile {"filePath":"a","limit":null,"offset":""}`:                   `read_file {"path":"a"}`,
		`Bash {"cmd":"a && b > c","description":"Runs","timeout":" 5 "}`:                 `run_command {"command":"a && b > c","timeout_seconds":5}`,
		`str_replace {"file":"a","old_str":1.10,"new_str":"","replaceAll":"True"}`:       `edit_file {"new_string":"","old_string":"1.10","path":"a","replace_all":true}`,
		`read_file {"path":"a","start_line":10,"end_line":"20"}`:                         `read_file {"limit":11,"offset":10,"path":"a"}`,
		`read_file {"path":"a","endLine":5}`:                                             `read_file {"limit":5,"path":"a"}`,
		`view {"path":"a","view_range":[3,-1]}`:                                          `read_file {"offset":3,"path":"a"}`,
		`read_file<|channel|>commentary {"path":"a"}`:                                    `read_file {"path":"a"}`,
		`ls {"recursive":false}`:                                                         `list_dir {}`,
		`get_active_editor `:                                                             `get_active_editor {}`,
		`grep {"query":"x","glob":"*.go"}`:                                               `grep {"glob":"*.go","pattern":"x"}`,
		`ask_user {"question":"Which?","choices":["a","b"]}`:                             question,
		`ask_user {"questions":"[{\"question\":\"Which?\",\"options\":[\"a\",\"b\"]}]"}`: question,
		`ask_user {"questions":["Why?"]}`:                                                `ask_user {"questions":[{"question":"Why?"}]}`,
	} {
		name, args, _ := strings.Cut(given, " ")
		name, repaired, err := toolbox().Repair(name, []byte(args))
		if got := name + " " + string(repaired); err != nil || got != want {
			t.Errorf("%s:\n got %s, %v\nwant %s", given, got, err, want)
		}
	}
}

func TestExplained(t *testing.T) {
	for given, want := range map[string]string{
		`write_file {"path":"a"}`:                             "the argument content is missing. Call write_file(path, content)",
		`write_file {"path":"a","content":null}`:              "content is missing",
		`write_file {"path":"a","content":{"b":1}}`:           "content must be a string",
		`write_file {"path":"a","content":"b","append":true}`: `there is no argument "append"`,
		`write_file {"path":"a","file":"b","content":""}`:     "path is given twice",
		`edit_file {"path":"a"}`:                              "old_string and new_string are missing",
		`read_file {"path":"a","limit":"all"}`:                "limit must be a whole number. Call read_file(path, offset?, limit?)",
		`read_file {"path":"a","limit":1.5}`:                  "limit must be a whole number",
		`read_file {"path":"a"`:                               "not valid JSON",
		`read_file {"path":"a"}{"path":"b"}`:                  "not valid JSON",
		`read_file {"path":"a","offset":9,"end_line":2}`:      "the last line comes before the first",
		`read_file {"path":"a","limit":9,"end_line":2}`:       "limit is given twice",
		`read_file ["a"]`:                                     "must be a JSON object",
		`ask_user {"questions":[]}`:                           "questions is missing",
		`ask_user {"questions":[{"options":["a"]}]}`:          "questions[0].question is missing",
		`deploy {}`: `there is no tool "deploy". The tools are: read_file, write_file`,
	} {
		name, args, _ := strings.Cut(given, " ")
		if _, _, err := toolbox().Repair(name, []byte(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", given, err, want)
		}
	}
}

func FuzzRepair(f *testing.F) {
	f.Add("ask_user", `{"questions":[{"question":"a","options":[{"label":1},"b"]}]}`)
	f.Add("read", `"{\"file\":\"a\",\"limit\":\"NaN\"}"`)
	f.Add("get_active_editor", `{"a":1}`)
	tools := toolbox()
	f.Fuzz(func(t *testing.T, name, args string) {
		name, repaired, err := tools.Repair(name, []byte(args))
		var object map[string]any
		if json.Unmarshal(repaired, &object) != nil || object == nil || name == "" {
			t.Fatalf("not a name and an object: %q %s", name, repaired)
		}
		if _, _, again := tools.Repair(name, repaired); err == nil && again != nil {
			t.Fatalf("a repaired call was refused: %v", again)
		}
	})
}
