package agentloop

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

// argueSides is the turn of a debate. One side's failure does not keep the other from its say.
func (t *turn) argueSides(ctx context.Context, d *prompt.Debate, due []event.Side) error {
	end := &event.TurnEnd{Reason: event.EndAnswered}
	for _, side := range due {
		argument, err := t.argue(ctx, d, side)
		if err != nil && ctx.Err() != nil {
			argument.Cut = event.CutStopped
			return t.append(argument, endFor(ctx, err))
		}
		if err != nil {
			end = endFor(ctx, err)
			argument.Error, argument.Cause = end.Error, end.Cause
		}
		if err := t.append(argument); err != nil {
			return err
		}
		if d.Arguments[side] = argument; argument.NoSides {
			break
		}
	}
	return t.append(end)
}

// argue has one side's model make its case. Along with an error it returns what was written of it.
func (t *turn) argue(ctx context.Context, d *prompt.Debate, side event.Side) (*event.Argument, error) {
	name, err := t.loop.resolve(ctx, cmp.Or(t.loop.options.Debaters[side], t.log.Model()))
	begun := event.Debating{Question: d.Seq, Side: side, Model: name}
	argument := &event.Argument{Debating: begun}
	if err != nil {
		return argument, err
	}
	if err := t.append(&begun); err != nil {
		return argument, err
	}
	err = t.retrying(ctx, func() error {
		t.conversation.SetPhase(event.PhaseReading, nil) // The model may have to load.
		request, err := t.debateRequest(ctx, d, name, side)
		if err != nil {
			return err
		}
		speaker := &turn{loop: t.loop, conversation: &markerFilter{Conversation: t.conversation}, tools: newToolbox(nil)}
		reply, err := speaker.generate(ctx, request, true)
		argument.Text, argument.Cut = strings.TrimSpace(reply.Text), reply.Cut
		return err
	}, func() { argument.Text, argument.Cut = "", "" })

	if firstLine(argument.Text) == prompt.NoSidesMarker {
		argument.Text, argument.NoSides = "", d.MayDecline(side) && err == nil
	}
	if err == nil && argument.Text == "" && !argument.NoSides {
		err = problem.NoArgument
	}
	return argument, err
}

// debateRequest holds nothing that came after the question, so neither side reads the other.
func (t *turn) debateRequest(ctx context.Context, d *prompt.Debate, name string, side event.Side) (Request, error) {
	model, err := t.loop.ready(ctx, name)
	if err != nil {
		return Request{}, err
	}
	events := event.Visible(t.conversation.Events())
	excerpts, err := t.excerptsFor(ctx, d, events, model.window)
	if err != nil {
		return Request{}, err
	}
	messages, fits := d.Messages(events, side, model.window, excerpts)
	if !fits {
		return Request{}, problem.MessageTooLong.With(name)
	}
	message := &messages[len(messages)-1]
	for _, hash := range prompt.ImagesOf(d.Question) {
		if !model.Vision {
			return Request{}, problem.ModelWithoutVision.With(name)
		}
		image, err := t.conversation.Image(hash)
		if err != nil {
			return Request{}, problem.DebatePictureLost.With(err)
		}
		message.Images = append(message.Images, image)
	}
	return Request{Model: name, Window: model.window, Messages: messages, NoThinking: true}, nil
}

// excerptsFor returns the parts of files that a debate is about: those that its question names, and those that were attached.
func (t *turn) excerptsFor(ctx context.Context, d *prompt.Debate, events []event.Event, window int) ([]event.Chunk, error) {
	indexed, earlier := d.Files(events)
	query := Query{Text: d.Question.Text, Attachments: indexed, NoIndex: len(indexed) == 0}
	gathered, err := t.conversation.Gather(ctx, query, prompt.ExcerptBudget(window))
	named := slices.DeleteFunc(gathered.Chunks, func(c event.Chunk) bool { return c.Reason != event.ChunkNamed })
	return append(named, earlier...), err
}

// firstLine returns the first line of a text, without the emphasis that models add to a marker.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.Trim(line, " \r*`\".")
}

// A markerFilter holds a stream of text back for as long as it may be the marker.
type markerFilter struct {
	Conversation
	held   strings.Builder
	passed bool
}

func (f *markerFilter) Stream(kind event.StreamKind, text string) {
	if kind == event.StreamText && !f.passed {
		f.held.WriteString(text)
		if marker := prompt.NoSidesMarker; strings.HasPrefix(marker, firstLine(f.held.String())) {
			return
		}
		text, f.passed = f.held.String(), true
	}
	f.Conversation.Stream(kind, text)
}
