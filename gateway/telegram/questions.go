package telegram

import (
	"fmt"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/gateway/telegram/rich"
	"myai-relay/relay/protocol"
)

// A form gathers the answers to the questions of one call, one message at a time.
type form struct {
	call      string
	questions []event.Question
	answers   []string
	// ticked is for the options of the question that is showing.
	ticked []bool
}

func (f *form) current() event.Question { return f.questions[len(f.answers)] }

// openQuestion returns the prompt that a typed text answers, if any. The session may be nil.
func (s *session) openQuestion() *prompt {
	if s == nil {
		return nil
	}
	for _, open := range s.prompts {
		if open.form != nil && open.outcome == nil {
			return open
		}
	}
	return nil
}

func (c *chat) askQuestions(p *prompt, call protocol.LiveCall) {
	p.form = &form{call: call.ID, questions: call.Questions}
	c.askNext(p)
}

func (c *chat) askNext(p *prompt) {
	f, question := p.form, p.form.current()
	f.ticked = make([]bool, len(question.Options))
	title := question.Question
	if len(f.questions) > 1 {
		title = fmt.Sprintf("%d/%d · %s", len(f.answers)+1, len(f.questions), title)
	}
	content := rich.Document{rich.Title(title)}
	for i, option := range question.Options {
		line := fmt.Sprintf("%d. %s", i+1, option.Label)
		if option.Description != "" {
			line += " — " + option.Description
		}
		content = append(content, rich.Text(line), rich.Code(option.Preview, ""))
	}
	content = append(content, rich.Text(c.text(questionHint(question))))
	c.present(p.card, outgoing{content: content}, c.optionButtons(p)...)
}

func questionHint(question event.Question) phrase {
	switch {
	case len(question.Options) == 0:
		return typeAnswer
	case question.Multiple:
		return tickOrType
	}
	return pickOrType
}

func (c *chat) optionButtons(p *prompt) [][]button {
	f, question := p.form, p.form.current()
	var buttons []button
	for i, option := range question.Options[:min(len(question.Options), maxChoices)] {
		label, press := fmt.Sprintf("%d. %s", i+1, option.Label), func() error { return c.answer(p, option.Label) }
		if question.Multiple {
			label, press = tickBox(f.ticked[i])+label, func() error { return c.tick(p, i) }
		}
		buttons = append(buttons, button{label, press})
	}
	rows := arrange(buttons)
	if question.Multiple && len(rows) > 0 {
		rows = append(rows, []button{{c.text(doneButton), func() error { return c.answer(p, "") }}})
	}
	return rows
}

func tickBox(ticked bool) string {
	if ticked {
		return "☑ "
	}
	return "☐ "
}

// tick keeps the card's name, so that a quick second tap is not stale.
func (c *chat) tick(p *prompt, option int) error {
	p.form.ticked[option] = !p.form.ticked[option]
	p.card.rows = c.optionButtons(p)
	c.out.setKeyboard(p.card.post, p.card.keyboard())
	return nil
}

// answer takes what is ticked, and a text if there is one, as the answer to the question that is showing.
func (c *chat) answer(p *prompt, text string) error {
	f := p.form
	var parts []string
	for i, option := range f.current().Options {
		if f.ticked[i] {
			parts = append(parts, option.Label)
		}
	}
	if text != "" {
		parts = append(parts, text)
	}
	if len(parts) == 0 {
		c.say(c.text(tickOrType))
		return nil
	}
	answer := strings.Join(parts, ", ")
	answers := slices.Concat(f.answers, []string{answer})
	if len(answers) == len(f.questions) {
		if err := tell(c, protocol.Answer, protocol.AnswerParams{Conversation: c.session.id, Call: f.call, Answers: answers}); err != nil {
			return err
		}
		p.outcome = &phrase{}
	}
	c.withdraw(p.card)
	c.out.send(silentRemark("✓ " + answer))
	if f.answers = answers; p.outcome == nil {
		p.card = awaitedCard()
		c.askNext(p)
	}
	return nil
}
