package agentloop

import (
	"context"
	"errors"
	"sync"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
)

const (
	// maxAttempts bounds the requests of one step, whatever made them fail.
	maxAttempts = 4
	// firstRetryDelay doubles with each retry.
	firstRetryDelay = 500 * time.Millisecond
	// A model that is loading is asked every loadingPoll, for up to maxLoadingWait. That uses no attempt.
	loadingPoll, maxLoadingWait = time.Second, 5 * time.Minute
)

// A reply is the model's message for one step, not yet in the log.
type reply struct {
	*event.Assistant
	request Request
	// rejected holds the results of the calls that are not fit to run.
	rejected []event.Payload
	// hasUnrunCall is set if the message makes no call, but its text holds one that is not an example.
	hasUnrunCall bool
	// stoppedFor is why the host ended the reply before the model did, or nil.
	stoppedFor error
}

// nextReply gets the model's next message. Along with an error it may return what was written of it.
func (t *turn) nextReply(ctx context.Context) (*reply, error) {
	var last *reply
	overflowed := false
	err := t.retrying(ctx, func() error {
		last = nil
		if err := t.preparePrompt(ctx, overflowed); err != nil {
			return err
		}
		var err error
		last, err = t.generate(ctx, t.stepRequest(), true)
		overflowed = errors.Is(err, ErrOverflow)
		return err
	}, func() { last = nil })
	return last, err
}

// retrying repeats attempt while it fails in a way that may pass. It calls
// discard whenever the screens drop what a failed attempt has streamed.
func (t *turn) retrying(ctx context.Context, attempt func() error, discard func()) error {
	delay := firstRetryDelay
	loadedBy := sync.OnceValue(func() time.Time { return time.Now().Add(maxLoadingWait) })
	for attempts := 1; ; attempts++ {
		err := attempt()
		for errors.Is(err, ErrLoading) && time.Now().Before(loadedBy()) {
			discard()
			if err := t.awaitLoading(ctx, loadedBy()); err != nil {
				return err
			}
			err = attempt()
		}
		mayPass := errors.Is(err, ErrPassing) || errors.Is(err, ErrOverflow)
		if !mayPass || attempts == maxAttempts || ctx.Err() != nil {
			return err
		}
		discard()
		t.conversation.SetPhase(event.PhaseRetrying, problem.From(err))
		if errors.Is(err, ErrOverflow) {
			continue
		}
		if err := sleep(ctx, delay); err != nil {
			return err
		}
		delay *= 2
	}
}

// awaitLoading returns once the server no longer says that it is loading, or at the deadline.
func (t *turn) awaitLoading(ctx context.Context, deadline time.Time) error {
	t.conversation.SetPhase(event.PhaseRetrying, problem.ModelLoading)
	for {
		if err := sleep(ctx, loadingPoll); err != nil {
			return err
		}
		if _, err := t.loop.backend.Models(ctx); !errors.Is(err, ErrLoading) || !time.Now().Before(deadline) {
			return nil
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// preparePrompt brings the prompt up to date and within the window.
func (t *turn) preparePrompt(ctx context.Context, overflowed bool) error {
	if t.catchUp(); t.model.Name == "" {
		t.conversation.SetPhase(event.PhaseReading, nil) // The model may have to load.
	}
	if err := t.prepareModel(ctx); err != nil {
		return err
	}
	if err := t.followOffer(); err != nil {
		return err
	}
	if err := t.retrieve(ctx); err != nil {
		return err
	}
	if err := t.fit(ctx, overflowed); err != nil {
		return err
	}
	return t.loadImages()
}
