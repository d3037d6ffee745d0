package agentloop

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/textcall"
)

const (
	// maxAttempts bounds the requests of one step, whatever made them fail.
	maxAttempts = 4
	// firstRetryDelay doubles with each retry.
	firstRetryDelay = 500 * time.Millisecond
	// A model that is loading is asked every loadingPoll, for up to maxLoadingWait. That uses no attempt.
	loadingPoll, maxLoadingWait = time.Second, 5 * time.Minute
	// maxReplyBytes bounds the text and thinking of one message.
	maxReplyBytes = 1 << 20
)

var errReplyTooLong = errors.New("reply too long")

// A reply is the model's message for one step, not yet in the log.
type reply struct {
	*event.Assistant
	request Request
	// rejected holds the results of the calls that are not fit to run.
	rejected []event.Payload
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
		last, err = t.generate(ctx, t.model.request(t.log.Messages(t.visibleImages()), t.log.Tools()), true)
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
		t.conversation.SetPhase(event.PhaseRetrying, Sentence(err))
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
	t.conversation.SetPhase(event.PhaseRetrying, "The model is loading.")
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
		t.conversation.SetPhase(event.PhaseReading, "") // The model may have to load.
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

// generate makes one request. If show is set, the conversation shows its progress and its text.
func (t *turn) generate(ctx context.Context, request Request, show bool) (*reply, error) {
	ticket := t.loop.traffic.join(t.conversation, show)
	defer t.loop.traffic.leave(ticket)
	requestCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	var text, thinking strings.Builder
	writer := func(kind event.StreamKind, whole *strings.Builder) func(string) {
		return func(piece string) {
			whole.WriteString(piece)
			if show {
				t.conversation.Stream(kind, piece)
			}
		}
	}
	think := writer(event.StreamThinking, &thinking)
	scanner := textcall.NewScanner(t.tools, writer(event.StreamText, &text), think)
	var began time.Time
	received := 0
	result, err := t.loop.backend.Chat(requestCtx, request, func(kind event.StreamKind, piece string) {
		if piece == "" {
			return
		}
		if received == 0 {
			if began = time.Now(); show {
				t.loop.traffic.replyBegan(ticket)
			}
		}
		switch received += len(piece); {
		case received > maxReplyBytes:
			cancel(errReplyTooLong)
		case kind == event.StreamThinking:
			think(piece)
		default:
			scanner.Write(piece)
		}
	})
	if received > maxReplyBytes {
		result, err = Reply{OutOfTokens: true}, nil
	}

	message := &event.Assistant{Model: request.Model, Saw: t.log.LastSeq(), Usage: result.Usage, Cut: cutFor(ctx, result, err)}
	written := scanner.Close(message.Cut != "")
	message.Text, message.Thinking = text.String(), thinking.String()
	if message.Thinking == "" {
		message.Thinking, message.Text = textcall.CutThinking(message.Text)
	}
	message.Usage.Window = request.Window
	if message.Usage.OutputMillis == 0 && received > 0 {
		message.Usage.OutputMillis = time.Since(began).Milliseconds()
	}
	r := &reply{Assistant: message, request: request}
	if err == nil {
		t.addCalls(r, result.Calls, written)
	}
	return r, err
}

func cutFor(ctx context.Context, result Reply, err error) event.Cut {
	switch {
	case err != nil && ctx.Err() != nil:
		return event.CutStopped
	case err != nil:
		return event.CutError
	case result.OutOfTokens:
		return event.CutLength
	}
	return ""
}

// addCalls repairs the calls that the server parsed or, if it found none, those that the model wrote as text.
func (t *turn) addCalls(r *reply, parsed []event.Call, written []textcall.Call) {
	if len(written) > 0 {
		r.Text = strings.TrimRight(r.Text, " \t\r\n")
	}
	if len(parsed) == 0 {
		for _, call := range written {
			parsed = append(parsed, event.Call{Name: call.Name, Args: call.Args})
		}
	}
	for _, call := range parsed {
		name, args, err := t.tools.Repair(call.Name, call.Args)
		id := "call_" + rand.Text()
		r.Calls = append(r.Calls, event.Call{ID: id, Name: name, Args: args})
		if err == nil {
			continue
		}
		output := Sentence(err)
		if r.Cut == event.CutLength {
			output += " Your reply ran out of room: work in smaller pieces."
		}
		r.rejected = append(r.rejected, &event.ToolResult{Call: id, Outcome: event.Outcome{Status: event.StatusError, Output: output}})
	}
}
