package repair_test

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"myai-relay/agentloop/internal/repair"
	_ "myai-relay/test/seeded"
)

func TestSchemasOfOtherTools(t *testing.T) {
	for _, test := range [][3]string{
		{`{"type":"array"}`, `[1,"b"]`, `[1,"b"]`},
		{`{"type":"array","items":[{"type":"string"}]}`, `[]`, `[]`},
		{`true`, `{"b":null}`, `{"b":null}`},
		{`{"type":["integer","null"]}`, `"3"`, `3`},
		{`{"type":["integer","null"]}`, `null`, `null`},
		{`{"type":["integer","string"]}`, `"3"`, `"3"`},
		{`{"anyOf":[{"type":"boolean"},{"type":"array"}]}`, `"[1]"`, `[1]`},
		{`{"$ref":"#/$defs/size"}`, `"1.50"`, `1.50`},
		{`{"$ref":"#/properties/a"}`, `"x"`, `"x"`},
		{`{"type":"object","additionalProperties":{"type":"string"}}`, `{"file":"","B":"c"}`, `{"B":"c","file":""}`},
		{`{"type":"integer"}`, `1700000000000`, `1700000000000`},
	} {
		var tools repair.Toolbox
		tools.Add("my.tool", []byte(`{"properties":{"a":`+test[0]+`},"required":["a"],"$defs":{"size":{"type":"number"}}}`))
		if _, args, err := tools.Repair("my.tool", []byte(`{"a":`+test[1]+`}`)); err != nil || string(args) != `{"a":`+test[2]+`}` {
			t.Errorf("%s: got %s, %v", test, args, err)
		}
	}
}

func TestLinesBeforeAndAfterBecomeContext(t *testing.T) {
	var tools repair.Toolbox
	tools.Add("grep", []byte(`{"properties":{"context":{"type":"integer"}}}`))
	if _, args, err := tools.Repair("grep", []byte(`{"-A":5,"-B":"2"}`)); err != nil || string(args) != `{"context":5}` {
		t.Errorf("got %s, %v", args, err)
	}
}

// anyJSON draws values that are made of the words of schemas, in any arrangement.
func anyJSON(t *rapid.T, depth int, keys []string) any {
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case depth == 0 || kind < 2:
		return rapid.SampledFrom([]any{nil, true, false, 1, "", "a", "array", "object", "integer", "null", "#", "#/properties/a", "[1]"}).Draw(t, "value")
	case kind == 2:
		return []any{anyJSON(t, depth-1, keys), anyJSON(t, depth-1, keys)}[:rapid.IntRange(0, 2).Draw(t, "length")]
	}
	object := map[string]any{}
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 4).Draw(t, "keys") {
		object[key] = anyJSON(t, depth-1, keys)
	}
	return object
}

func TestAnySchemaGivesAnObject(t *testing.T) {
	keywords := []string{"type", "properties", "a", "items", "required", "anyOf", "allOf", "$ref", "additionalProperties"}
	rapid.Check(t, func(t *rapid.T) {
		schema, _ := json.Marshal(anyJSON(t, 4, keywords))
		args, _ := json.Marshal(map[string]any{"a": anyJSON(t, 3, []string{"a", "type"})})
		for _, parameters := range []string{string(schema), `{"properties":{"a":` + string(schema) + `}}`, `{"type":"object","properties":{"a":{"type":"array","items":{"$ref":"#/properties/a"}}}}`} {
			var tools repair.Toolbox
			tools.Add("tool", []byte(parameters))
			var object map[string]any
			if _, repaired, _ := tools.Repair("tool", args); json.Unmarshal(repaired, &object) != nil || object == nil {
				t.Fatalf("%s with %s gave %s", parameters, args, repaired)
			}
		}
	})
}
