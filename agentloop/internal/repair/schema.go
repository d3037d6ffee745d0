package repair

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// maxSchemaVisits bounds the references and choices that are followed for one value. They may form a circle.
const maxSchemaVisits = 64

// A schema is what this package uses of a JSON Schema. Any text will do: a keyword that
// is malformed or unknown constrains nothing, and the tool itself has the last word.
type schema struct {
	root     json.RawMessage
	keywords map[string]json.RawMessage
	// kind is one of the schema's types, once [schema.forms] has chosen it. Empty means any.
	kind string
}

func parseSchema(root json.RawMessage) schema { return schema{root: root}.child(root) }

func (s schema) child(raw json.RawMessage) schema {
	return schema{root: s.root, keywords: lenient[map[string]json.RawMessage](raw)}
}

// lenient decodes as much as it can.
func lenient[T any](raw json.RawMessage) (value T) {
	_ = json.Unmarshal(raw, &value)
	return value
}

func (s schema) has(keyword string) bool { return s.keywords[keyword] != nil }
func (s schema) items() schema           { return s.child(s.keywords["items"]) }
func (s schema) required() []string      { return lenient[[]string](s.keywords["required"]) }

func (s schema) property(name string) schema {
	return s.child(s.child(s.keywords["properties"]).keywords[name])
}

// propertyNames keeps the order in which the properties were written.
func (s schema) propertyNames() (names []string) {
	decoder := json.NewDecoder(bytes.NewReader(s.keywords["properties"]))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return nil
	}
	for {
		key, _ := decoder.Token()
		name, ok := key.(string)
		if !ok || decoder.Decode(new(json.RawMessage)) != nil {
			return names
		}
		names = append(names, name)
	}
}

// isOpen reports whether an object may have properties besides those that it lists.
func (s schema) isOpen() bool {
	if others := s.keywords["additionalProperties"]; others != nil && string(others) != "false" {
		return true
	}
	return !s.has("properties") || slices.ContainsFunc([]string{"patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if"}, s.has)
}

// forms lists the shapes that a value may take, each with one kind. It is never empty.
func (s schema) forms() (forms []schema) {
	for queue, visits := []schema{s}, 0; len(queue) > 0; visits++ {
		if visits == maxSchemaVisits {
			return []schema{{}}
		}
		next := queue[0]
		queue = queue[1:]
		kinds := lenient[[]string](next.keywords["type"])
		if kind := lenient[string](next.keywords["type"]); kind != "" {
			kinds = []string{kind}
		}
		if len(kinds) == 0 && next.has("properties") {
			kinds = []string{"object"}
		}
		for _, next.kind = range kinds {
			forms = append(forms, next)
		}
		if len(kinds) > 0 {
			continue
		}
		choices := next.choices()
		if queue = append(queue, choices...); len(choices) == 0 {
			forms = append(forms, next)
		}
	}
	return forms
}

// choices returns the schemas that this one stands for, if any.
func (s schema) choices() (choices []schema) {
	if pointer, ok := strings.CutPrefix(lenient[string](s.keywords["$ref"]), "#"); ok {
		target := s.child(s.root)
		for _, key := range strings.Split(pointer, "/")[1:] {
			target = s.child(target.keywords[key])
		}
		return []schema{target}
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if listed := lenient[[]json.RawMessage](s.keywords[keyword]); keyword != "allOf" || len(listed) == 1 {
			for _, raw := range listed {
				choices = append(choices, s.child(raw))
			}
		}
	}
	return choices
}

// takes reports whether a form takes a decoded value as it is, at least on the outside.
func (s schema) takes(value any) bool {
	kind := "null"
	switch value.(type) {
	case string:
		kind = "string"
	case bool:
		kind = "boolean"
	case json.Number:
		return s.kind == "" || s.kind == "number" || s.kind == "integer"
	case []any:
		kind = "array"
	case map[string]any:
		kind = "object"
	}
	return s.kind == "" || s.kind == kind
}
