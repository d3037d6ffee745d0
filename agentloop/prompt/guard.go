package prompt

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"myai-relay/agentloop/event"
)

const (
	warnAtRepeat = 3
	stopAtRepeat = 5
	// guardMemory is how many calls back a repeat still counts. It catches cycles of up to six calls.
	guardMemory = 6 * (stopAtRepeat - 1)
)

const repeatWarning = "\n[Warning: you keep repeating this call and getting the same result. Do something different, or answer the user now.]"

// A fingerprint stands for a call and its result.
type fingerprint [sha256.Size]byte

// A loopGuard notices a model that goes round in circles: the same call with the
// same result, step after step, and no new change to a file in between.
// The zero value is ready for use.
type loopGuard struct {
	earlier []fingerprint // of earlier steps, oldest first
	current []fingerprint // of this step
	changes map[fingerprint]bool
	// stuck is set when a call of this step has been made too often.
	stuck bool
}

func (g *loopGuard) beginStep() {
	g.earlier = append(g.earlier, g.current...)
	g.earlier = g.earlier[max(0, len(g.earlier)-guardMemory):]
	g.current, g.stuck = nil, false
}

// observe returns in how many steps the call has had this outcome, this one included.
func (g *loopGuard) observe(call event.Call, outcome event.Outcome) int {
	if call.Name == "read_output" && outcome.Status == event.StatusOK {
		return 1 // Waiting on a quiet command is honest work.
	}
	seen := fingerprint(sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", call.Name, call.Args, outcome.Output)))
	if len(outcome.Changes) > 0 && !g.changes[seen] {
		if g.changes == nil {
			g.changes = map[fingerprint]bool{}
		}
		g.changes[seen] = true
		g.earlier, g.stuck = nil, false
	}
	if !slices.Contains(g.current, seen) {
		g.current = append(g.current, seen)
	}
	times := 1
	for _, earlier := range g.earlier {
		if earlier == seen {
			times++
		}
	}
	g.stuck = g.stuck || times >= stopAtRepeat
	return times
}
