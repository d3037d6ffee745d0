package event

import (
	"encoding/json"

	"myai-relay/agentloop/problem"
)

// A Notice is a remark for the user. The model does not see it.
type Notice struct {
	problem.Cause
	// Text is in English, for screens that do not know the code.
	Text string `json:"text"`
}

// NewNotice records a problem that does not end its turn.
func NewNotice(p *problem.Problem) *Notice { return &Notice{p.Cause, p.Message} }

// NewTurnEnd records the problem that ends a turn.
func NewTurnEnd(reason EndReason, p *problem.Problem) *TurnEnd {
	return &TurnEnd{Reason: reason, Error: p.Message, Cause: &p.Cause}
}

// Unknown is an event of a type that a newer program wrote. Screens show it as such, and go on.
type Unknown struct {
	Type string
	// JSON is the whole event, which is encoded again as it came.
	JSON json.RawMessage
}

func (u *Unknown) EventType() string { return u.Type }
