package passthrough

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxMembers bounds an object whose members the host judges. Real requests have a few dozen.
const maxMembers = 1000

// An object is a JSON object whose values stay as they were written, so a schema keeps its order and a number its digits.
//
// Servers disagree on a key that repeats or differs in case: Ollama takes "Model" for "model", and llama.cpp
// does not. An object therefore holds no two keys that any server could confuse, and finds a key in any case.
type object []member

type member struct {
	key, folded string
	value       json.RawMessage
}

// fold maps all the keys that Go's decoder takes for equal to one, the Kelvin sign and the long s included.
func fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }

func parseObject(text []byte) (object, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return nil, errors.New("it does not start with {")
	}
	parsed := object{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		next := member{key: token.(string), folded: fold(token.(string))}
		if len(parsed) == maxMembers {
			return nil, fmt.Errorf("it has over %d keys", maxMembers)
		}
		if parsed.get(next.folded) != nil {
			return nil, fmt.Errorf("the key %.40q repeats", next.key)
		}
		if err := decoder.Decode(&next.value); err != nil {
			return nil, err
		}
		parsed = append(parsed, next)
	}
	if _, err := decoder.Token(); err != nil {
		return nil, errors.New("it does not end with }")
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows its end")
	}
	return parsed, nil
}

// get returns nil for a key that is absent. Like the other methods, it takes a key in lower case.
func (o object) get(key string) json.RawMessage {
	for _, m := range o {
		if m.folded == key {
			return m.value
		}
	}
	return nil
}

// has reports whether a key is there with a value that says anything.
func (o object) has(key string) bool {
	return !slices.Contains([]string{"", "null", `""`, "[]"}, string(o.get(key)))
}

// object returns an empty object for a key that is absent or null.
func (o object) object(key string) (object, error) {
	if value := o.get(key); value != nil && string(value) != "null" {
		return parseObject(value)
	}
	return object{}, nil
}

func (o *object) remove(key string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.folded == key })
}

func (o *object) set(key string, value []byte) {
	o.remove(key)
	*o = append(*o, member{key, key, value})
}

func (o object) encode() []byte {
	text := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			text = append(text, ',')
		}
		key, _ := json.Marshal(m.key) // A string always encodes.
		text = append(append(append(text, key...), ':'), m.value...)
	}
	return append(text, '}')
}
