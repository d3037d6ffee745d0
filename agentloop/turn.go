package agentloop

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/internal/repair"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

// A turn is one call of Run or Compact.
type turn struct {
	loop         *Loop
	conversation Conversation
	log          prompt.Transcript
	progress     progress
	tools        *repair.Toolbox
	model        readyModel
	images       map[string][]byte
	emptyReplies int
	// searched is the message that was last searched for, which spares it a second search when its request is retried.
	searched int64
	gathered gathering
	// intents holds what each message was found to ask for.
	intents map[*event.User]intent.Kind
	// requiredCheck is the user's check, and declinedCheck is set once they have refused to run the project's.
	requiredCheck string
	declinedCheck bool
	// sawOffer is set once the workspace has been there during the turn.
	sawOffer bool
	// guidedRequest is the last message for which the model was guided, and freeSteps how many steps it wrote itself.
	guidedRequest *event.User
	freeSteps     int
	// ended is set once the TurnEnd is in the log.
	ended bool
	// appendErr is the failure of the log, after which nothing more is appended.
	appendErr error
}

// take runs work as a turn. Work appends the TurnEnd itself, or returns why it could not go on.
func (l *Loop) take(ctx context.Context, conversation Conversation, work func(*turn, context.Context) error) error {
	l.traffic.beginTurn()
	defer l.traffic.endTurn()
	t := &turn{loop: l, conversation: conversation, images: map[string][]byte{}, intents: map[*event.User]intent.Kind{}}
	t.catchUp()
	t.tools = newToolbox(t.log.Tools())
	// A Rewind may have withdrawn results and left their calls.
	if err := t.append(abandoned(conversation.Events(), t.log.OpenCalls())...); err != nil {
		return err
	}
	if err := work(t, ctx); err != nil {
		return t.append(endFor(ctx, err))
	}
	return nil
}

func (t *turn) run(ctx context.Context) error {
	for steps := 0; !t.ended; steps++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if t.catchUp(); t.log.HasWaiting() {
			steps = 0
		}
		t.followCheck()
		next := t.step
		switch end := t.endAfterCheck(); {
		case end != nil:
			return t.append(end)
		case t.needsGuiding(ctx):
			next = t.guide
		case t.log.IsStuck():
			return t.append(event.NewTurnEnd(event.EndLooping, problem.Looping))
		case steps >= t.loop.options.StepLimit:
			return t.append(event.NewTurnEnd(event.EndStepLimit, problem.StepLimit.With(steps)))
		}
		if err := next(ctx); err != nil {
			return err
		}
	}
	return nil
}

// step asks the model for one message and runs its calls.
func (t *turn) step(ctx context.Context) error {
	reply, err := t.nextReply(ctx)
	if err != nil {
		if reply != nil && reply.Text+reply.Thinking != "" {
			return t.append(reply.Assistant, endFor(ctx, err))
		}
		return err
	}
	t.freeSteps++
	t.log.EstimateUsage(reply.Assistant)
	payloads := append([]event.Payload{reply.Assistant}, reply.rejected...)
	payloads = append(payloads, t.log.Notices(reply.request.Messages, reply.Assistant)...)
	t.settleIntent(ctx, reply)
	if end := t.endAfter(reply); end != nil {
		payloads = append(payloads, end)
	}
	if err := t.append(payloads...); err != nil {
		return err
	}
	return t.runCalls(ctx, t.log.OpenCalls())
}

// prepareModel readies the conversation's model. It pins the default one, so
// that installing another model does not change a conversation under way.
func (t *turn) prepareModel(ctx context.Context) error {
	model, err := t.loop.ready(ctx, t.log.Model())
	if err != nil {
		return err
	}
	t.model = model
	if t.catchUp(); t.log.Model() == "" {
		return t.append(&event.ModelChange{Model: model.Name})
	}
	return nil
}

// loadImages reads the pictures of the prompt that the turn has not read yet.
func (t *turn) loadImages() error {
	if !t.model.Vision {
		if message, _ := t.log.Waiting(); len(prompt.ImagesOf(message)) > 0 {
			return problem.ModelWithoutVision.With(t.model.Name)
		}
		return nil
	}
	for _, hash := range t.log.Images() {
		if t.images[hash] != nil {
			continue
		}
		image, err := t.conversation.Image(hash)
		if err != nil {
			return problem.PictureLost.With(err)
		}
		t.images[hash] = image
	}
	return nil
}

// visibleImages returns the pictures that the model can see, by hash.
func (t *turn) visibleImages() map[string][]byte {
	if !t.model.Vision {
		return nil
	}
	return t.images
}

func (t *turn) catchUp() {
	events := t.conversation.Events()
	t.log.CatchUp(events)
	t.progress.catchUp(events)
}

// offers reports whether the conversation has all of these tools.
func (t *turn) offers(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(t.log.Offered(), func(tool event.Tool) bool { return tool.Name == name })
	})
}

func (t *turn) append(payloads ...event.Payload) error {
	if t.appendErr != nil || len(payloads) == 0 {
		return t.appendErr
	}
	end, ends := payloads[len(payloads)-1].(*event.TurnEnd)
	// After Continue, the first step may also be the last.
	if ends && (t.progress.turnOpen || len(payloads) > 1) {
		end.Check = t.progress.check
		t.noteOutcome(end.Reason)
	}
	if t.appendErr = t.conversation.Append(payloads...); t.appendErr != nil {
		return t.appendErr
	}
	t.ended = ends
	t.catchUp()
	return nil
}

// endFor is the end of a turn that err keeps from going on.
func endFor(ctx context.Context, err error) *event.TurnEnd {
	switch {
	case errors.Is(context.Cause(ctx), ErrShutdown):
		return &event.TurnEnd{Reason: event.EndInterrupted}
	case ctx.Err() != nil:
		return &event.TurnEnd{Reason: event.EndStopped}
	}
	return event.NewTurnEnd(event.EndFailed, problem.From(err))
}

// Sentence gives a plain error, such as one for the model to read, its capital letter and its full stop.
func Sentence(err error) string {
	text := strings.TrimSuffix(err.Error(), ".")
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:] + "."
}
