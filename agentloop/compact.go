package agentloop

import (
	"context"
	"errors"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

// fit compacts the prompt if it leaves no room for a reply, or if the server said that it overflows.
func (t *turn) fit(ctx context.Context, overflowed bool) error {
	shedding, summary, fits := t.log.PlanCompaction(t.model.window, overflowed)
	switch {
	case !fits:
		return t.tooLong(overflowed)
	case shedding != nil:
		return t.append(shedding)
	case summary == nil:
		return nil
	}
	if err := t.summarise(ctx, summary); err != nil {
		return err
	}
	if t.log.Tokens() >= t.model.window {
		return t.tooLong(overflowed)
	}
	return nil
}

func (t *turn) tooLong(overflowed bool) error {
	size := t.log.FreshTokens()
	switch {
	case !t.log.HasRoom(t.model.window):
		return problem.WindowTooSmall.With(t.model.Name, t.model.window)
	case overflowed:
		return problem.MessageTooLong.With(t.model.Name)
	}
	return problem.MessageNeedsRoom.With(size, t.model.Name, prompt.Limit(t.model.window))
}

// compactAll summarises everything but the messages that await their turn.
func (t *turn) compactAll(ctx context.Context) error {
	if t.log.IsEmpty() {
		return problem.NothingToCompact
	}
	err := t.retrying(ctx, func() error {
		if err := t.prepareModel(ctx); err != nil {
			return err
		}
		if summary := t.log.PlanFullSummary(t.model.window); summary != nil {
			return t.summarise(ctx, summary)
		}
		return nil
	}, func() {})
	if err != nil {
		return err
	}
	return t.append(&event.TurnEnd{Reason: event.EndAnswered})
}

// summarise has the model write notes, and logs the summary that holds them.
func (t *turn) summarise(ctx context.Context, summary *prompt.SummaryPlan) error {
	t.conversation.SetPhase(event.PhaseCompacting, nil)
	request := t.model.request(t.log.NotesPrompt(summary, t.model.window, t.visibleImages()), t.log.Tools())
	request.MaxTokens, request.NoThinking = summary.NotesTokens(), true
	// If the model writes no notes, the summary still holds what the log itself can tell.
	reply, err := t.generate(ctx, request, false)
	if err != nil && !errors.Is(err, ErrOverflow) {
		return err
	}
	notes := strings.TrimSpace(reply.Text)
	if len(reply.Calls) > 0 {
		notes = ""
	} else if notes != "" && reply.Cut != "" {
		notes += " [cut]"
	}
	return t.append(t.log.Summarise(summary, notes))
}
