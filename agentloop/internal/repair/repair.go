// Package repair checks a model's tool calls against their schemas. It forgives
// what can mean only one thing, and otherwise says exactly what is wrong.
package repair

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxNameLength bounds what is kept of an unknown name.
const maxNameLength = 64

// A Toolbox holds the tools of one conversation. The zero value has none.
type Toolbox struct {
	names      []string
	parameters map[string]json.RawMessage
	isUnlisted func(name string) bool
}

// Add offers a tool whose arguments follow a JSON Schema.
func (t *Toolbox) Add(name string, parameters json.RawMessage) {
	if t.parameters == nil {
		t.parameters = map[string]json.RawMessage{}
	}
	t.names = append(t.names, name)
	t.parameters[name] = parameters
}

// AddUnlisted offers the tools whose names pass a test. They take any arguments.
func (t *Toolbox) AddUnlisted(test func(name string) bool) { t.isUnlisted = test }

// Empty reports whether there are no tools.
func (t *Toolbox) Empty() bool { return len(t.names) == 0 }

// Knows reports whether name is that of a tool, or a common other name for one.
func (t *Toolbox) Knows(name string) bool { return t.find(name) != "" }

func (t *Toolbox) find(name string) string {
	if slices.Contains(t.names, name) || (t.isUnlisted != nil && t.isUnlisted(name)) {
		return name
	}
	name, _, _ = strings.Cut(name, "<|") // Servers leave pieces of gpt-oss's header in the name.
	// Models trained on namespaces write functions.read_file.
	return match(name[strings.LastIndexByte(name, '.')+1:], t.names, toolAliases)
}

// Repair returns a call in its proper form. The error is for the model to read.
// Even then the arguments returned are a JSON object, as close as can be to those given.
func (t *Toolbox) Repair(name string, arguments []byte) (string, json.RawMessage, error) {
	given, parseErr := parseObject(arguments)
	tool := t.find(name)
	if tool == "" {
		name = cmp.Or(strings.ToValidUTF8(name[:min(len(name), maxNameLength)], ""), "unnamed")
		if t.Empty() {
			return name, encode(given), errors.New("there are no tools here: answer in words")
		}
		return name, encode(given), fmt.Errorf("there is no tool %q. The tools are: %s", name, strings.Join(t.names, ", "))
	}
	parameters := parseSchema(t.parameters[tool])
	repaired, err := given, parseErr
	// Arguments are an object, whatever the schema says. If it offers several kinds of object, the tool judges.
	forms := slices.DeleteFunc(parameters.forms(), func(form schema) bool { return !form.takes(given) })
	if len(forms) == 1 {
		if parameters = forms[0]; err == nil {
			repaired, err = conformArguments(given, parameters)
		}
	}
	if err != nil {
		return tool, encode(given), fmt.Errorf("nothing was done: %w. Call %s(%s)", err, tool, usage(parameters))
	}
	return tool, encode(repaired), nil
}

func conformArguments(given map[string]any, parameters schema) (map[string]any, error) {
	if !parameters.isOpen() {
		var err error
		if given, err = mendLineRange(given, parameters.propertyNames()); err != nil {
			return nil, err
		}
	}
	return conformObject(given, parameters, "", 0)
}

// parseObject decodes arguments, which may be absent or wrapped in a JSON string. Its map is never nil.
func parseObject(arguments []byte) (map[string]any, error) {
	if len(bytes.TrimSpace(arguments)) == 0 {
		return map[string]any{}, nil
	}
	value, err := decode(string(arguments))
	if err != nil {
		return map[string]any{}, fmt.Errorf("the arguments are not valid JSON (%w)", err)
	}
	switch value := value.(type) {
	case map[string]any:
		return value, nil
	case string:
		return parseObject([]byte(value))
	case nil:
		return map[string]any{}, nil
	}
	return map[string]any{}, errors.New("the arguments must be a JSON object")
}

// decode reads one JSON value, and keeps numbers as they were written.
func decode(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the value")
	}
	return value, nil
}

// encode writes a decoded value. It leaves < and & as they are, for the model reads its own calls again.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded can be encoded.
	return bytes.TrimSpace(out.Bytes())
}

// usage lists a tool's arguments, with a question mark after optional ones.
func usage(parameters schema) string {
	names, required := parameters.propertyNames(), parameters.required()
	for i, name := range names {
		if !slices.Contains(required, name) {
			names[i] += "?"
		}
	}
	return strings.Join(names, ", ")
}
