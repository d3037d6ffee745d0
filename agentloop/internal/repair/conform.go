package repair

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
)

// conform returns value in the type that schema asks for. Errors call it name.
func conform(value any, schema *jsonschema.Schema, name string) (any, error) {
	switch schema.Type {
	case "string":
		return conformString(value, name)
	case "integer":
		number, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
		if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
			return nil, fmt.Errorf("%s must be a whole number", name)
		}
		return int(number), nil
	case "boolean":
		flag, err := strconv.ParseBool(strings.TrimSpace(fmt.Sprint(value)))
		if err != nil {
			return nil, fmt.Errorf("%s must be true or false", name)
		}
		return flag, nil
	case "array":
		return conformArray(value, schema, name)
	case "object":
		return conformObject(value, schema, name)
	}
	return value, nil
}

func conformString(value any, name string) (any, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case json.Number, bool:
		return fmt.Sprint(value), nil
	}
	return nil, fmt.Errorf("%s must be a string", name)
}

func conformArray(value any, schema *jsonschema.Schema, name string) (any, error) {
	items, ok := unwrap(value).([]any)
	if !ok {
		items = []any{value}
	}
	conformed := make([]any, len(items))
	for i, item := range items {
		var err error
		if conformed[i], err = conform(item, schema.Items, fmt.Sprintf("%s[%d]", name, i)); err != nil {
			return nil, err
		}
	}
	return conformed, nil
}

func conformObject(value any, schema *jsonschema.Schema, name string) (any, error) {
	given, ok := unwrap(value).(map[string]any)
	if !ok && len(schema.Required) != 1 {
		return nil, fmt.Errorf("%s must be an object", name)
	}
	// An option may be given as its label alone, and a list of one question as that question.
	if !ok || isLoneItem(given, schema) {
		given = map[string]any{schema.Required[0]: value}
	}
	prefix := strings.TrimPrefix(name+".", ".")
	names := propertyNames(schema)
	conformed := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		property := match(key, names, argumentAliases)
		if property == "" && !isBlank(given[key]) && !slices.Contains(remarks, key) {
			return nil, fmt.Errorf("there is no argument %q", prefix+key)
		}
		if property == "" || given[key] == nil || (given[key] == "" && !slices.Contains(schema.Required, property)) {
			continue
		}
		item, err := conform(given[key], schema.Properties.Value(property), prefix+property)
		if err != nil {
			return nil, err
		}
		if earlier, ok := conformed[property]; ok && !reflect.DeepEqual(earlier, item) {
			return nil, fmt.Errorf("%s is given twice, with different values", prefix+property)
		}
		conformed[property] = item
	}
	return conformed, checkRequired(conformed, schema, prefix)
}

func checkRequired(object map[string]any, schema *jsonschema.Schema, prefix string) error {
	var missing []string
	for _, property := range schema.Required {
		if list, isList := object[property].([]any); object[property] == nil || (isList && len(list) == 0) {
			missing = append(missing, prefix+property)
		}
	}
	switch len(missing) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("the argument %s is missing", missing[0])
	}
	return fmt.Errorf("the arguments %s are missing", strings.Join(missing, " and "))
}

// isLoneItem reports whether given is an item of the list that is schema's only property.
func isLoneItem(given map[string]any, schema *jsonschema.Schema) bool {
	if len(schema.Required) != 1 || schema.Properties.Len() != 1 {
		return false
	}
	item := cmp.Or(schema.Properties.Value(schema.Required[0]).Items, &jsonschema.Schema{})
	return len(item.Required) > 0 && given[item.Required[0]] != nil && given[schema.Required[0]] == nil
}

// unwrap decodes a list or an object that came as a string, as they all do in XML-style calls.
func unwrap(value any) any {
	if text, ok := value.(string); ok {
		switch decoded, _ := decode(text); decoded.(type) {
		case []any, map[string]any:
			return decoded
		}
	}
	return value
}

// isBlank reports whether an argument asks for nothing.
func isBlank(value any) bool { return value == nil || value == "" || value == false }
