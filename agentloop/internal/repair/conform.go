package repair

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// maxDepth bounds how deep values are checked. A schema that refers to itself could wrap a value for ever.
const maxDepth = 16

// conform returns value in a type that the schema allows. Errors call it name.
func conform(value any, s schema, name string, depth int) (any, error) {
	forms := s.forms()
	if depth == maxDepth {
		return value, nil
	}
	if len(forms) > 1 && value != nil {
		forms = slices.DeleteFunc(forms, func(form schema) bool { return form.kind == "null" })
	}
	if len(forms) == 1 {
		return conformTo(value, forms[0], name, depth)
	}
	// Among several types, the value's own comes first, and then the one that it spells as text.
	candidates := []any{value}
	if text, ok := value.(string); ok {
		if spelled, err := decode(text); err == nil {
			candidates = append(candidates, spelled)
		}
	}
	for _, candidate := range candidates {
		switch fitting := slices.DeleteFunc(slices.Clone(forms), func(form schema) bool { return !form.takes(candidate) }); {
		case len(fitting) == 1:
			return conformTo(candidate, fitting[0], name, depth)
		case len(fitting) > 1:
			return candidate, nil
		}
	}
	return value, nil
}

func conformTo(value any, form schema, name string, depth int) (any, error) {
	switch text := func() string { return strings.TrimSpace(fmt.Sprint(value)) }; form.kind {
	case "string":
		return conformString(value, name)
	case "integer":
		return conformInteger(value, name)
	case "number":
		if number, _ := decode(text()); form.takes(number) {
			return number, nil
		}
		return nil, fmt.Errorf("%s must be a number", name)
	case "boolean":
		flag, err := strconv.ParseBool(text())
		if err != nil {
			return nil, fmt.Errorf("%s must be true or false", name)
		}
		return flag, nil
	case "array":
		return conformArray(value, form, name, depth+1)
	case "object":
		return conformObject(value, form, name, depth+1)
	}
	return value, nil
}

func conformInteger(value any, name string) (int64, error) {
	const maxExact = 1<<53 - 1
	number, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > maxExact {
		return 0, fmt.Errorf("%s must be a whole number", name)
	}
	return int64(number), nil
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

func conformArray(value any, form schema, name string, depth int) (any, error) {
	items, ok := unwrap(value).([]any)
	if !ok {
		items = []any{value}
	}
	if form.has("prefixItems") {
		return items, nil
	}
	itemSchema := form.items()
	conformed := make([]any, len(items))
	for i, item := range items {
		var err error
		if conformed[i], err = conform(item, itemSchema, fmt.Sprintf("%s[%d]", name, i), depth); err != nil {
			return nil, err
		}
	}
	return conformed, nil
}

func conformObject(value any, form schema, name string, depth int) (map[string]any, error) {
	names, required, open := form.propertyNames(), form.required(), form.isOpen()
	given, ok := unwrap(value).(map[string]any)
	if !ok && len(required) != 1 {
		return nil, fmt.Errorf("%s must be an object", name)
	}
	// An option may be given as its label alone, and a list of one question as that question.
	if !ok || !open && len(names) == 1 && len(required) == 1 && isLoneItem(given, form, required[0]) {
		given = map[string]any{required[0]: value}
	}
	if !form.has("properties") && len(required) == 0 {
		return given, nil // Only the tool knows what an empty value means.
	}
	prefix := strings.TrimPrefix(name+".", ".")
	conformed := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		property := key
		if !open && !slices.Contains(required, key) {
			property = match(key, names, argumentAliases)
		}
		if property == "" && slices.Contains(unlistedFlags, key) {
			if isSet, _ := strconv.ParseBool(fmt.Sprint(given[key])); isSet {
				conformed[key] = true
			}
			continue
		}
		if !open && property == "" && !isBlank(given[key]) && !slices.Contains(remarks, key) {
			return nil, fmt.Errorf("there is no argument %q", prefix+key)
		}
		propertySchema := form.property(property)
		if !open && property == "" || standsForNothing(given[key], propertySchema, property, slices.Contains(required, property)) {
			continue
		}
		item, err := conform(given[key], propertySchema, prefix+property, depth)
		if err != nil {
			return nil, err
		}
		// Lines before and lines after are both covered by the larger count.
		if lines, ok := item.(int64); ok && property == "context" {
			earlier, _ := conformed[property].(int64)
			item = max(lines, earlier)
		} else if earlier, ok := conformed[property]; ok && !reflect.DeepEqual(earlier, item) {
			return nil, fmt.Errorf("%s is given twice, with different values", prefix+property)
		}
		conformed[property] = item
	}
	return conformed, checkRequired(conformed, required, prefix)
}

// standsForNothing reports whether a model wrote a value only to fill an argument that it did not need.
func standsForNothing(value any, s schema, property string, required bool) bool {
	if list, isList := unwrap(value).([]any); isList && len(list) == 0 {
		return property == "questions"
	}
	if value != nil && (value != "" || required) {
		return false
	}
	taken := slices.ContainsFunc(s.forms(), func(form schema) bool { return form.takes(value) })
	// In the arguments that are known here, such as a path, an empty text means nothing.
	return !taken || value == "" && argumentAliases[property] != nil
}

func checkRequired(object map[string]any, required []string, prefix string) error {
	var missing []string
	for _, property := range required {
		if _, given := object[property]; !given {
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

// isLoneItem reports whether given is an item of the list that is an object's only property.
func isLoneItem(given map[string]any, object schema, list string) bool {
	required := object.property(list).forms()[0].items().forms()[0].required()
	return len(required) > 0 && given[required[0]] != nil && given[list] == nil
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
