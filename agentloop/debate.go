package agentloop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// debateContext is how many of the messages before the question both sides read.
	debateContext = 10
	// noSidesMarker is the first side's whole answer to a question that has no sides.
	noSidesMarker = "NO_SIDES"
)

var sides = []Side{SideFor, SideAgainst}

var stances = map[Side]string{
	SideFor:     `You argue FOR in a debate. If the question is "A or B?", defend A, the first option. If it is a proposal, defend doing it.`,
	SideAgainst: `You argue AGAINST in a debate. If the question is "A or B?", defend B, the second option. If it is a proposal, defend not doing it.`,
}

// cues follow each question, where a small model heeds them.
var cues = map[Side]string{
	SideFor:     "\n\nDefend the first option, or say yes.",
	SideAgainst: "\n\nDefend the second option, or say no.",
}

type example struct{ question, answer string }

// examples show each side which option is its own, and the form of an argument.
var examples = map[Side][]example{
	SideFor: {
		{"Tea or coffee?", "**The first option, tea, is better.**\n- It is gentle.\n- It needs only hot water.\n- It costs little."},
	},
	SideAgainst: {
		{"Should we buy a boat?", "**No, keep your money.**\n- It stays free for travel.\n- Renting is easy.\n- You have no upkeep."},
		{"Tea or coffee?", "**The second option, coffee, is better.**\n- It wakes you up.\n- It has a rich flavour.\n- It is sold everywhere."},
	},
}

const argumentFormat = `
Say what is good about your own side. Do not attack the other, weigh the two, or conclude. Use general knowledge, and the language of the question.
Write your position as one **bold** sentence, then exactly three bullets that start with "- ", each a reason in under 15 words. Write nothing else.`

const noSidesRule = "\n\nOnly if the question offers no choice and no proposal (a fact, a how-to, a greeting), write exactly " + noSidesMarker + " instead."

// A debate is a question, with the latest argument of each side.
type debate struct {
	seq       int64
	question  *User
	arguments map[Side]*Argument
}

func newDebate(seq int64, question *User) *debate {
	return &debate{seq, question, map[Side]*Argument{}}
}

// readDebate returns the debate on a question, as events leave it.
func readDebate(events []Event, question int64) *debate {
	var d *debate
	for _, event := range events {
		if message, ok := event.Payload.(*User); ok && event.Seq == question {
			d = newDebate(question, message)
		} else if argument, ok := event.Payload.(*Argument); ok && argument.Question == question {
			d.arguments[argument.Side] = argument
		}
	}
	return d
}

// dueDebate returns the debate that the next turn is for, if any, and the sides
// to argue: the one that the user asked for again, else those that are not done.
func dueDebate(events []Event) (*debate, []Side) {
	var question int64
	var again *Debating
	var ended, followed bool
	for _, event := range events {
		switch payload := event.Payload.(type) {
		case *User:
			if followed = !payload.Debate; payload.Debate {
				question, ended = event.Seq, false
			}
		case *Debating:
			if payload.Model == "" {
				again = payload
			}
		case *TurnEnd:
			again, ended = nil, true
		}
	}
	switch {
	case again != nil:
		return readDebate(events, again.Question), []Side{again.Side}
	case question == 0, ended && followed:
		return nil, nil
	}
	d := readDebate(events, question)
	return d, slices.DeleteFunc(slices.Clone(sides), d.isDone)
}

func (d *debate) isDone(side Side) bool {
	argument := d.arguments[side]
	return d.hasNoSides() || (argument != nil && argument.Error == "" && argument.Cut != CutStopped)
}

func (d *debate) hasNoSides() bool {
	return d.arguments[SideFor] != nil && d.arguments[SideFor].NoSides
}

// asked is the question with its attachments. Plan mode has no bearing on it.
func (d *debate) asked() string {
	return userText(&User{Text: d.question.Text, Attachments: d.question.Attachments}, false)
}

// text is the debate as later prompts hold it.
func (d *debate) text() string {
	parts := []string{"[A debate was asked for on this question.]\n" + d.asked()}
	for _, side := range sides {
		if argument := d.arguments[side]; argument != nil && argument.Text != "" {
			parts = append(parts, fmt.Sprintf("[The argument %s:]\n%s", side, argument.Text))
		}
	}
	return strings.Join(parts, "\n\n")
}

// argueSides is the turn of a debate. One side's failure does not keep the other from its say.
func (t *turn) argueSides(ctx context.Context, d *debate, due []Side) error {
	end := &TurnEnd{Reason: EndAnswered}
	for _, side := range due {
		argument, err := t.argue(ctx, d, side)
		if err != nil && ctx.Err() != nil {
			argument.Cut = CutStopped
			return t.append(argument, endFor(ctx, err))
		}
		if err != nil {
			argument.Error, end = Sentence(err), endFor(ctx, err)
		}
		if err := t.append(argument); err != nil {
			return err
		}
		if d.arguments[side] = argument; argument.NoSides {
			break
		}
	}
	return t.append(end)
}

// argue has one side's model make its case. Along with an error it returns what was written of it.
func (t *turn) argue(ctx context.Context, d *debate, side Side) (*Argument, error) {
	name, err := t.loop.resolve(ctx, cmp.Or(t.loop.options.Debaters[side], t.log.model))
	begun := Debating{d.seq, side, name}
	argument := &Argument{Debating: begun}
	if err != nil {
		return argument, err
	}
	if err := t.append(&begun); err != nil {
		return argument, err
	}
	// Once the other side has made a case, the question has sides.
	mayDecline := side == SideFor && !d.isDone(SideAgainst)
	err = t.retrying(ctx, func() error {
		t.conversation.SetPhase(PhaseReading, "") // The model may have to load.
		request, err := t.debateRequest(ctx, d, name, side, mayDecline)
		if err != nil {
			return err
		}
		speaker := &turn{loop: t.loop, conversation: &markerFilter{Conversation: t.conversation}, tools: newToolbox(nil)}
		reply, err := speaker.generate(ctx, request, true)
		argument.Text, argument.Cut = strings.TrimSpace(reply.Text), reply.Cut
		return err
	}, func() { argument.Text, argument.Cut = "", "" })

	if firstLine(argument.Text) == noSidesMarker {
		argument.Text, argument.NoSides = "", mayDecline && err == nil
	}
	if err == nil && argument.Text == "" && !argument.NoSides {
		err = errors.New("the model made no argument: retry, or choose another model")
	}
	return argument, err
}

// debateRequest holds nothing that came after the question, so neither side reads the other.
func (t *turn) debateRequest(ctx context.Context, d *debate, name string, side Side, mayDecline bool) (Request, error) {
	model, err := t.loop.ready(ctx, name)
	if err != nil {
		return Request{}, err
	}
	messages := briefing(side, mayDecline)
	question := &entry{user: d.question, messages: []Message{asking(d.asked(), side)}}
	question.measure()
	room := promptLimit(model.window) - question.tokens
	for _, message := range messages {
		room -= messageTokens + EstimateTokens(message.Text)
	}
	if room < 0 {
		return Request{}, fmt.Errorf("the question is too long for the window of %s: shorten it, or choose a model with a larger window", name)
	}
	message := question.messages[0]
	// The estimate is not calibrated for this model, so the context takes only half of what is left.
	message.Text = quoteContext(saidBefore(Visible(t.conversation.Events()), d.seq), room/2) + message.Text
	for _, hash := range question.images() {
		if !model.Vision {
			return Request{}, errNoVision(name)
		}
		image, err := t.conversation.Image(hash)
		if err != nil {
			return Request{}, fmt.Errorf("an attached picture cannot be read (%w): ask again without it", err)
		}
		message.Images = append(message.Images, image)
	}
	return Request{Model: name, Window: model.window, Messages: append(messages, message), NoThinking: true}, nil
}

// briefing is the part of a side's prompt that is the same for every question.
func briefing(side Side, mayDecline bool) []Message {
	system, shown := stances[side]+argumentFormat, examples[side]
	if mayDecline {
		system, shown = system+noSidesRule, append(slices.Clip(shown), example{"What is the height of Everest?", noSidesMarker})
	}
	messages := []Message{{Role: RoleSystem, Text: system}}
	for _, e := range shown {
		messages = append(messages, asking(e.question, side), Message{Role: RoleAssistant, Text: e.answer})
	}
	return messages
}

func asking(question string, side Side) Message {
	return Message{Role: RoleUser, Text: "Question: " + question + cues[side]}
}

// saidBefore returns the last messages before a question, each with who wrote it.
func saidBefore(events []Event, question int64) []string {
	var said []string
	add := func(who, text string) {
		if text = strings.TrimSpace(text); text != "" {
			said = append(said, who+": "+text)
		}
	}
	for _, event := range events {
		if event.Seq >= question {
			break
		}
		switch payload := event.Payload.(type) {
		case *User:
			add("User", cmp.Or(payload.Typed, payload.Text))
		case *Assistant:
			add("Assistant", payload.Text)
		case *Argument:
			add("Argument "+string(payload.Side), payload.Text)
		}
	}
	return said[max(0, len(said)-debateContext):]
}

// quoteContext cuts long messages to one length, so that short ones stay whole.
func quoteContext(said []string, budget int) string {
	if len(said) == 0 || budget < minResultTokens {
		return ""
	}
	sizes := make([]int, len(said))
	for i, words := range said {
		sizes[i] = EstimateTokens(words)
	}
	share := fairShare(sizes, budget)
	var quoted strings.Builder
	for _, words := range said {
		quoted.WriteString(clip(words, share, "") + "\n\n")
	}
	return "Earlier in the conversation:\n\n" + quoted.String()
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

func (f *markerFilter) Stream(kind StreamKind, text string) {
	if kind == StreamText && !f.passed {
		f.held.WriteString(text)
		if strings.HasPrefix(noSidesMarker, firstLine(f.held.String())) {
			return
		}
		text, f.passed = f.held.String(), true
	}
	f.Conversation.Stream(kind, text)
}
