// Package problem describes what a user must be told has gone wrong: a code with
// arguments, which each screen words in its own language.
//
// Each kind of problem is defined once, with its English and its French sentence.
// The tables of the TypeScript clients are generated from these definitions.
package problem

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Code names a kind of problem. Logs hold codes, so a code never gets another meaning.
type Code string

// A Cause is a problem without its words.
type Cause struct {
	Code Code `json:"code" ts:"string"`
	// Args holds the text of each placeholder in the code's sentence.
	Args map[string]string `json:"args,omitempty"`
}

// A Problem is an error for a user.
type Problem struct {
	Cause
	// Message is the English sentence, for a screen that does not know the code.
	Message string `json:"message"`
}

func (p *Problem) Error() string { return p.Message }

// French falls back to English if the code or one of its arguments is unknown.
func (p *Problem) French() string {
	if text, ok := fill(kinds[p.Code].French, p.Args); ok {
		return text
	}
	return p.Message
}

// Restore returns the problem that an event records. An event of an older host has only the message.
func Restore(cause *Cause, message string) *Problem {
	if cause == nil {
		return &Problem{Message: message}
	}
	return &Problem{*cause, message}
}

// Of words a cause that a client sent. It returns nil if the code or one of its arguments is unknown.
func Of(cause Cause) *Problem {
	if text, ok := fill(kinds[cause.Code].English, cause.Args); ok {
		return &Problem{cause, text}
	}
	return nil
}

var unexpected = Define1("unexpected",
	"Something went wrong on the host ({detail}): try again, and look at the host's output if it lasts.",
	"Une erreur s’est produite sur l’hôte ({detail}) : réessayez, et consultez la sortie de l’hôte si cela dure.")

// From returns the problem that err wraps. Any other error is called unexpected, with no guess at its cause.
func From(err error) *Problem {
	if known, ok := errors.AsType[*Problem](err); ok || err == nil {
		return known
	}
	return unexpected.With(err)
}

// Is reports whether err wraps a problem with that code.
func Is(err error, code Code) bool {
	known, ok := errors.AsType[*Problem](err)
	return ok && known.Code == code
}

// A Kind is the wording of one code. Each sentence gives the cause and the next step, and holds placeholders such as {model}.
type Kind struct {
	Code            Code
	English, French string
}

// Kind1, Kind2 and Kind3 are kinds with that many placeholders. With fills them in the order of the English sentence.
type (
	Kind1 struct{ Kind }
	Kind2 struct{ Kind }
	Kind3 struct{ Kind }
)

func (k Kind1) With(a any) *Problem       { return k.with(a) }
func (k Kind2) With(a, b any) *Problem    { return k.with(a, b) }
func (k Kind3) With(a, b, c any) *Problem { return k.with(a, b, c) }

// Define declares a problem without placeholders. Like its siblings, it is for package variables, and panics at a mistake.
func Define(code Code, english, french string) *Problem {
	return define(code, english, french, 0).with()
}

func Define1(code Code, english, french string) Kind1 { return Kind1{define(code, english, french, 1)} }
func Define2(code Code, english, french string) Kind2 { return Kind2{define(code, english, french, 2)} }
func Define3(code Code, english, french string) Kind3 { return Kind3{define(code, english, french, 3)} }

// kinds changes only while packages are initialised.
var kinds = map[Code]Kind{}

// Kinds returns those that the program's packages define, by code.
func Kinds() []Kind {
	return slices.SortedFunc(maps.Values(kinds), func(a, b Kind) int { return strings.Compare(string(a.Code), string(b.Code)) })
}

func define(code Code, english, french string, count int) Kind {
	names := placeholders(english)
	_, taken := kinds[code]
	if taken || french == "" || len(names) != count ||
		slices.ContainsFunc(placeholders(french), func(name string) bool { return !slices.Contains(names, name) }) {
		panic(fmt.Sprintf("problem %q is defined twice, lacks its French, or has the wrong placeholders", code))
	}
	kinds[code] = Kind{code, english, french}
	return kinds[code]
}

func (k Kind) with(values ...any) *Problem {
	cause := Cause{Code: k.Code}
	if len(values) > 0 {
		cause.Args = map[string]string{}
	}
	for i, name := range placeholders(k.English) {
		cause.Args[name] = fmt.Sprint(values[i])
	}
	return Of(cause)
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// placeholders returns their names, each once, in order.
func placeholders(sentence string) (names []string) {
	for _, found := range placeholder.FindAllString(sentence, -1) {
		if name := strings.Trim(found, "{}"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func fill(sentence string, args map[string]string) (text string, complete bool) {
	complete = sentence != ""
	text = placeholder.ReplaceAllStringFunc(sentence, func(found string) string {
		value, given := args[strings.Trim(found, "{}")]
		complete = complete && given
		return value
	})
	return text, complete
}
