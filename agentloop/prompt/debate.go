package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
)

const (
	// debateContext is how many of the messages before the question both sides read.
	debateContext = 10
	// NoSidesMarker is the first side's whole answer to a question that has no sides.
	NoSidesMarker = "NO_SIDES"
)

var sides = []event.Side{event.SideFor, event.SideAgainst}

var stances = map[event.Side]string{
	event.SideFor:     `You argue FOR in a debate. If the question is "A or B?", defend A, the first option. If it is a proposal, defend doing it.`,
	event.SideAgainst: `You argue AGAINST in a debate. If the question is "A or B?", defend B, the second option. If it is a proposal, defend not doing it.`,
}

// cues follow each question, where a small model heeds them.
var cues = map[event.Side]string{
	event.SideFor:     "\n\nDefend the first option, or say yes.",
	event.SideAgainst: "\n\nDefend the second option, or say no.",
}

type example struct{ question, answer string }

// examples show each side which option is its own, and the form of an argument.
var examples = map[event.Side][]example{
	event.SideFor: {
		{"Tea or coffee?", "**The first option, tea, is better.**\n- It is gentle.\n- It needs only hot water.\n- It costs little."},
	},
	event.SideAgainst: {
		{"Should we buy a boat?", "**No, keep your money.**\n- It stays free for travel.\n- Renting is easy.\n- You have no upkeep."},
		{"Tea or coffee?", "**The second option, coffee, is better.**\n- It wakes you up.\n- It has a rich flavour.\n- It is sold everywhere."},
	},
}

const argumentFormat = `
Say what is good about your own side. Do not attack the other, weigh the two, or conclude. Use general knowledge, and the language of the question.
Write your position as one **bold** sentence, then exactly three bullets that start with "- ", each a reason in under 15 words. Write nothing else.`

const noSidesRule = "\n\nOnly if the question offers no choice and no proposal (a fact, a how-to, a greeting), write exactly " + NoSidesMarker + " instead."

// A Debate is a question, with the latest argument of each side.
type Debate struct {
	Seq       int64
	Question  *event.User
	Arguments map[event.Side]*event.Argument
}

func newDebate(seq int64, question *event.User) *Debate {
	return &Debate{seq, question, map[event.Side]*event.Argument{}}
}

// readDebate returns the debate on a question, as events leave it.
func readDebate(events []event.Event, question int64) *Debate {
	var d *Debate
	for _, ev := range events {
		if message, ok := ev.Payload.(*event.User); ok && ev.Seq == question {
			d = newDebate(question, message)
		} else if argument, ok := ev.Payload.(*event.Argument); ok && argument.Question == question {
			d.Arguments[argument.Side] = argument
		}
	}
	return d
}

// DueDebate returns the debate that the next turn is for, if any, and the sides
// to argue: the one that the user asked for again, else those that are not done.
func DueDebate(events []event.Event) (*Debate, []event.Side) {
	var question int64
	var again *event.Debating
	var ended, followed bool
	for _, ev := range events {
		switch payload := ev.Payload.(type) {
		case *event.User:
			if followed = !payload.Debate; payload.Debate {
				question, ended = ev.Seq, false
			}
		case *event.Debating:
			if payload.Model == "" {
				again = payload
			}
		case *event.TurnEnd:
			again, ended = nil, true
		}
	}
	switch {
	case again != nil:
		return readDebate(events, again.Question), []event.Side{again.Side}
	case question == 0, ended && followed:
		return nil, nil
	}
	d := readDebate(events, question)
	return d, slices.DeleteFunc(slices.Clone(sides), d.isDone)
}

func (d *Debate) isDone(side event.Side) bool {
	argument := d.Arguments[side]
	return d.hasNoSides() || (argument != nil && argument.Error == "" && argument.Cut != event.CutStopped)
}

func (d *Debate) hasNoSides() bool {
	return d.Arguments[event.SideFor] != nil && d.Arguments[event.SideFor].NoSides
}

// asked is the question with its attachments. Plan mode has no bearing on it.
func (d *Debate) asked() string {
	return userText(&event.User{Text: d.Question.Text, Attachments: d.Question.Attachments}, false)
}

// text is the debate as later prompts hold it.
func (d *Debate) text() string {
	parts := []string{"[A debate was asked for on this question.]\n" + d.asked()}
	for _, side := range sides {
		if argument := d.Arguments[side]; argument != nil && argument.Text != "" {
			parts = append(parts, fmt.Sprintf("[The argument %s:]\n%s", side, argument.Text))
		}
	}
	return strings.Join(parts, "\n\n")
}

// MayDecline reports whether a side may answer that there are no sides. Once the other has made a case, there are.
func (d *Debate) MayDecline(side event.Side) bool {
	return side == event.SideFor && !d.isDone(event.SideAgainst)
}

// Messages is one side's prompt. It holds nothing that came after the question, so neither side reads the other.
func (d *Debate) Messages(events []event.Event, side event.Side, window int, excerpts []event.Chunk) (messages []Message, fits bool) {
	messages = briefing(side, d.MayDecline(side))
	question := &entry{user: d.Question, messages: []Message{asking(d.asked(), side)}}
	question.measure()
	room := Limit(window) - question.tokens
	for _, message := range messages {
		room -= messageTokens + EstimateTokens(message.Text)
	}
	message := question.messages[0]
	if tokens := min(ExcerptBudget(window).Named, room/2); len(excerpts) > 0 && tokens >= minChunkTokens {
		quoted := "From the user's files:\n\n" + ChunksText(RetrievalBudget{tokens, tokens}.Fit(excerpts)) + "\n\n"
		message.Text, room = quoted+message.Text, room-EstimateTokens(quoted)
	}
	// The estimate is not calibrated for this model, so the context takes only half of what is left.
	message.Text = quoteContext(saidBefore(events, d.Seq), room/2) + message.Text
	return append(messages, message), room >= 0
}

// briefing is the part of a side's prompt that is the same for every question.
func briefing(side event.Side, mayDecline bool) []Message {
	system, shown := stances[side]+argumentFormat, examples[side]
	if mayDecline {
		system, shown = system+noSidesRule, append(slices.Clip(shown), example{"What is the height of Everest?", NoSidesMarker})
	}
	messages := []Message{{Role: RoleSystem, Text: system}}
	for _, e := range shown {
		messages = append(messages, asking(e.question, side), Message{Role: RoleAssistant, Text: e.answer})
	}
	return messages
}

func asking(question string, side event.Side) Message {
	return Message{Role: RoleUser, Text: "Question: " + question + cues[side]}
}

// saidBefore returns the last messages before a question, each with who wrote it.
func saidBefore(events []event.Event, question int64) []string {
	var said []string
	add := func(who, text string) {
		if text = strings.TrimSpace(text); text != "" {
			said = append(said, who+": "+text)
		}
	}
	for _, ev := range events {
		if ev.Seq >= question {
			break
		}
		switch payload := ev.Payload.(type) {
		case *event.User:
			add("User", cmp.Or(payload.Typed, payload.Text))
		case *event.Assistant:
			add("Assistant", payload.Text)
		case *event.Argument:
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
		quoted.WriteString(Clip(words, share, "") + "\n\n")
	}
	return "Earlier in the conversation:\n\n" + quoted.String()
}
