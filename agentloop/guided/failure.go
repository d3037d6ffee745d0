package guided

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/prompt"
)

const (
	// testTokens is for the source of the tests that fail.
	testTokens = 250
	// callDepth is how far calls are followed from a failing test.
	callDepth = 2
)

var (
	testName = regexp.MustCompile(`\b(?:test_|Test\p{Lu})\w+`)
	// calledName matches a call, other than an assertion.
	calledName = regexp.MustCompile(`([\pL_]\w+)\(`)
	assertion  = regexp.MustCompile(`(?i)^(?:assert|expect|fatal|errorf?$|equal|strictequal|deep\w*equal|throws|test|func|len$|if$|for$)`)
)

// trace finds the code that the failure points to: the files that it names, the tests that fail, and what those call.
func (r *run) trace(ctx context.Context) error {
	failure := prompt.ClipOutput(r.Failure, failureTokens)
	clues := testName.FindAllString(failure, -1)
	for _, name := range intent.Paths(failure) {
		if languageOf(name) != "" {
			clues = append(clues, path.Base(name))
		}
	}
	if len(clues) == 0 {
		clues = []string{failure}
	}
	if err := r.find(ctx, strings.Join(clues, " ")); err != nil {
		return err
	}
	var code string
	for _, test := range r.failingTestsByFile() {
		code += test.text
	}
	for range callDepth {
		var names []string
		for _, match := range slices.Backward(calledName.FindAllStringSubmatch(code, -1)) {
			if name := match[1]; !assertion.MatchString(name) && !slices.Contains(r.called, name) {
				r.called, names = append(r.called, name), append(names, name+"()")
			}
		}
		if len(names) == 0 {
			break
		}
		if err := r.find(ctx, strings.Join(names, " ")); err != nil {
			return err
		}
		code = ""
		for _, f := range r.files {
			code += r.calledIn(f)
		}
	}
	return nil
}

// calledIn returns the functions of a file that the failing tests reach.
func (r *run) calledIn(f *file) string {
	return join(slices.DeleteFunc(functionsIn(f.text), func(p part) bool { return !slices.Contains(r.called, p.name) }))
}

// isImplicated reports whether the failure may lie in a file.
func (r *run) isImplicated(f *file) bool {
	name := path.Base(f.path)
	if f.isChanged() || strings.Contains(r.Failure, name) {
		return true
	}
	return !r.ownFault && (r.calledIn(f) != "" || strings.Contains(r.Request, name))
}

// isBlamed reports whether the failure names a changed file, or names none of them.
func (r *run) isBlamed(f *file) bool {
	isNamed := func(f *file) bool { return f.isChanged() && strings.Contains(r.Failure, path.Base(f.path)) }
	return isNamed(f) || !slices.ContainsFunc(r.files, isNamed)
}

// failingTestsByFile returns, under each file's path, those of its tests that the failure names.
func (r *run) failingTestsByFile() []part {
	var found []part
	left := testTokens
	for _, f := range r.files {
		if !f.isTest() || r.Failure == "" {
			continue
		}
		failing := slices.DeleteFunc(functionsIn(f.text), func(test part) bool {
			size := prompt.EstimateTokens(test.text)
			if test.name == "" || size > left || !prompt.NamesFailure(r.Failure, test.name) || !isTestCase(test) {
				return true
			}
			left -= size
			return false
		})
		if len(failing) > 0 {
			found = append(found, part{f.path, join(failing)})
		}
	}
	return found
}

// failingTests quotes the tests that the failure names.
func (r *run) failingTests() []string {
	var shown []string
	for _, tests := range r.failingTestsByFile() {
		shown = append(shown, quote(tests.name, strings.TrimRight(tests.text, "\n")))
	}
	return shown
}

func isTestCase(p part) bool {
	return strings.HasPrefix(strings.ToLower(p.name), "test") || testCall.MatchString(p.heading())
}
