package textcall

import (
	"regexp"
	"strings"
)

// maxLeadIn is how many bytes before a call may introduce it.
const maxLeadIn = 300

// exampleLeadIn matches a text whose last sentence starts or ends by announcing an example, or forbids what follows.
// The words count nowhere else: "Let me run the example:" leads to a real call.
var exampleLeadIn = func() *regexp.Regexp {
	const phrase = `for example|for instance|e\.g\.|here(?: is|['’]s) an example|par exemple|voici un exemple` //nolint:misspell // French.
	const sentence, words = `(?:^|\n|[.!?] )\W*`, `(?:[^\n.!?]|\.\S)*`
	const starts = sentence + `(?:` + phrase + `|ex[ae]mple(?: \w+)?\W*:)` + words
	const forbids = sentence + `(?:(?:you )?(?:should |must )?(?:never|do not|don['’]t|avoid) (?:send|run|call|use|writ|execut|do)|n(?:e |['’])\S+ (?:jamais|pas))` + words + `:`
	return regexp.MustCompile(`(?i)(?:` + starts + `|` + forbids + `|\b(?:` + phrase + `))\W*$`)
}()

// likenessLeadIn may announce an example, or a call that is meant.
var likenessLeadIn = regexp.MustCompile(`(?i)\blooks? like(?: this)?\W*$`)

func announcesExample(said string) bool {
	return exampleLeadIn.MatchString(said) || likenessLeadIn.MatchString(said)
}

// inventedResult matches the start of a result that a model makes up for its own call.
var inventedResult = regexp.MustCompile(`(?i)^(?:<\|?(?:tool_response|tool_result|function_results|observation)|\W{0,4}(?:tool )?(?:output|result|response|observation)\W{0,2}:)`)

var callInProse = regexp.MustCompile(`"(?:name|tool|tool_name)"\s*:\s*"([\w.-]+)"\s*,\s*"(?:arguments|parameters|args|input)"|<function=([\w.-]+)>|<invoke name="([\w.-]+)"`)

// HoldsCall reports whether a finished text holds a call of a known tool that is neither an example nor a quotation.
func HoldsCall(text string, tools Tools) bool {
	for _, match := range callInProse.FindAllStringSubmatchIndex(text, maxFalseStarts) {
		before := text[:match[0]]
		line := before[strings.LastIndexByte(before, '\n')+1:]
		name := string(callInProse.ExpandString(nil, "$1$2$3", text, match))
		if !tools.Knows(name) || strings.HasPrefix(strings.TrimSpace(line), ">") {
			continue
		}
		// What introduces the call ends where a line or its markup starts.
		leadIn := before[max(0, len(before)-maxLeadIn):]
		for i := range len(leadIn) {
			if strings.IndexByte("\n`<{", leadIn[i]) >= 0 && exampleLeadIn.MatchString(leadIn[:i]) {
				return false
			}
		}
		return true
	}
	return false
}
