package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"myai-relay/agentloop/problem"
	"myai-relay/relay/protocol"
)

// writeProblems leaves out the English of most codes, which comes with each problem. That keeps the phone page small.
func writeProblems(out *strings.Builder) {
	var french, shared strings.Builder
	for _, kind := range problem.Kinds() {
		if slices.Contains(protocol.RaisedByClients, kind.Code) {
			fmt.Fprintf(&shared, "  %s: {\n    en: %s,\n    fr: %s,\n  },\n", kind.Code, quoted(kind.English), quoted(kind.French))
		} else {
			fmt.Fprintf(&french, "  %s: %s,\n", kind.Code, quoted(kind.French))
		}
	}
	fmt.Fprintf(out, "/** The problems that only the host raises. Each arrives with its English. */\nexport const hostProblemsInFrench = {\n%s};\n\n", &french)
	fmt.Fprintf(out, "/** The problems that both the host and its clients raise. */\nexport const sharedProblems = {\n%s} as const;\n\n", &shared)
}

func quoted(text string) []byte {
	encoded, _ := json.Marshal(text) // A string always encodes.
	return encoded
}
