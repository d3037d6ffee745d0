package relay

import (
	"context"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
)

func (t *turn) Ask(ctx context.Context, id string, questions []event.Question) ([]string, error) {
	asking := &call{LiveCall: protocol.LiveCall{ID: id, Questions: questions}, settled: make(chan struct{})}
	t.server.mu.Lock()
	t.calls = append(t.calls, asking)
	t.liveChangedLocked()
	t.server.mu.Unlock()
	t.server.options.Notifier.Waiting(id)

	select {
	case <-asking.settled:
		return asking.answers, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// skipQuestionsLocked lets a message stand in for the answers.
func (t *turn) skipQuestionsLocked() {
	for _, waiting := range t.calls {
		if waiting.order == nil {
			waiting.settleLocked(event.Outcome{})
		}
	}
}

func (r callRequests) answer(from *connection, params protocol.AnswerParams) error {
	return r.withCall(from, params.Conversation, params.Call, func(_ *turn, asking *call) error {
		if asking.order != nil || len(params.Answers) != len(asking.Questions) {
			return protocol.ErrBadRequest.With("each question needs one answer")
		}
		asking.answers = params.Answers
		asking.settleLocked(event.Outcome{})
		return nil
	})
}
