package telegram

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"myai-relay/gateway/telegram/rich"
	"myai-relay/relay/protocol"
)

// lapseReason is what the model is told of an approval that nobody answered.
const lapseReason = "Nobody answered the approval in time."

// A prompt is something that the session waits for: an approval, a plan or questions.
type prompt struct {
	// key changes whenever what is asked does.
	key  string
	card *card
	// lapse refuses an approval that has waited too long.
	lapse *time.Timer
	// outcome is set once an answer has been given from here.
	outcome *phrase
	// form is nil unless the prompt is for questions.
	form *form
}

// A wantedPrompt is a prompt that the session's state calls for, and the way to show it.
type wantedPrompt struct {
	key  string
	show func(*prompt)
}

func (c *chat) wantedPrompts(s *session) (all []wantedPrompt) {
	add := func(key string, show func(*prompt)) {
		all = append(all, wantedPrompt{fmt.Sprint(key, s.live.MayAct), show})
	}
	for _, call := range s.live.Calls {
		if call.Approval != nil {
			add(call.Approval.Hash(call.ID), func(p *prompt) { c.askApproval(p, call.ID, *call.Approval) })
		} else if len(call.Questions) > 0 {
			add(call.ID, func(p *prompt) { c.askQuestions(p, call) })
		}
	}
	if s.plan != 0 && !s.isRunning() {
		add(fmt.Sprint("plan ", s.plan), c.askAboutPlan)
	}
	return all
}

// settlePrompts closes those that no longer wait, wherever they were answered.
func (c *chat) settlePrompts(s *session) {
	wantedPrompts := c.wantedPrompts(s)
	for _, open := range s.prompts {
		if slices.ContainsFunc(wantedPrompts, func(d wantedPrompt) bool { return d.key == open.key }) {
			continue
		}
		c.closePrompt(open)
		s.prompts = without(s.prompts, open)
		if open.outcome == nil {
			c.out.send(silentRemark(c.text(settledElsewhere)))
		} else if *open.outcome != (phrase{}) {
			c.out.send(silentRemark(c.text(*open.outcome)))
		}
	}
}

func (c *chat) raisePrompts(s *session) {
	c.settlePrompts(s)
	for _, wanted := range c.wantedPrompts(s) {
		if !slices.ContainsFunc(s.prompts, func(open *prompt) bool { return open.key == wanted.key }) {
			raised := &prompt{key: wanted.key, card: awaitedCard()}
			s.prompts = append(s.prompts, raised)
			c.out.show(nil)
			wanted.show(raised)
		}
	}
}

func awaitedCard() *card { return &card{post: &post{}, awaited: true} }

func (c *chat) closePrompt(open *prompt) {
	if open.lapse != nil {
		open.lapse.Stop()
	}
	c.withdraw(open.card)
}

// unlessAnswered runs work once the patience for an approval is used up.
func (c *chat) unlessAnswered(p *prompt, work task) {
	p.lapse = time.AfterFunc(c.api.timing.approvalPatience, func() {
		c.inbox.add(func() error {
			if c.session == nil || !slices.Contains(c.session.prompts, p) || p.outcome != nil {
				return nil
			}
			return work()
		})
	})
}

func (c *chat) mayApprove() bool { return c.options.Approvals && c.session.live.MayAct }

func (c *chat) askApproval(p *prompt, call string, approval protocol.Approval) {
	s, content := c.session, c.describeApproval(approval)
	if !c.mayApprove() || approval.Reason == protocol.AskOutside {
		c.present(p.card, outgoing{content: append(content, rich.Text(c.text(answerThere)))})
		return
	}
	// The buttons stay until the workspace has taken the answer.
	decide := func(allow bool, reason string, outcome phrase) task {
		return func() error {
			if p.outcome != nil && s.live.WorkspaceOnline {
				return nil // The first answer is on its way.
			}
			decision := protocol.Decision{Conversation: s.id, Call: call, Hash: approval.Hash(call), Allow: allow, Reason: reason}
			if err := tell(c, protocol.Decide, decision); err != nil {
				return err
			}
			if p.outcome = &outcome; !s.live.WorkspaceOnline {
				c.out.send(silentRemark(c.text(answerHeld)))
			}
			return nil
		}
	}
	c.present(p.card, outgoing{content: content}, []button{
		{c.text(allowButton), decide(true, "", allowed)},
		{c.text(refuseButton), decide(false, "", refused)},
	})
	if !s.isTask { // A task never fails just because nobody is looking.
		c.unlessAnswered(p, decide(false, lapseReason, lapsed))
	}
}

func (c *chat) describeApproval(approval protocol.Approval) rich.Document {
	content := rich.Document{rich.Title(c.text(approvalWording(approval.Reason)))}
	// A line break in a path could pass for more of the prompt.
	if path := strings.ReplaceAll(rich.Reveal(approval.Path), "\n", "‹U+000A›"); path != "" && approval.Command != "" {
		content = append(content, rich.Text(c.text(inFolder, path)))
	} else if path != "" {
		content = append(content, rich.Text(path))
	}
	if approval.Command != "" {
		content = append(content, rich.Code(rich.Reveal(approval.Command), "shell"))
	}
	if approval.Diff != "" {
		content = append(content, diffBlock(approval.Diff))
	}
	return content
}

// askAboutPlan follows the plan, which is the answer just shown. Only its button
// ends plan mode: a typed message asks for another plan.
func (c *chat) askAboutPlan(p *prompt) {
	if !c.mayApprove() {
		c.present(p.card, remark(c.text(planThere)))
		return
	}
	plan := c.session.plan
	id := fmt.Sprint(c.messagePrefix(), "plan-", plan)
	approve := func() error {
		if err := c.speak(id, c.text(planApproval), plan); err != nil {
			return err
		}
		p.outcome = &allowed
		return nil
	}
	refuse := func(outcome phrase) task {
		return func() error {
			p.outcome = &phrase{}
			c.closePrompt(p)
			c.say(c.text(outcome) + " " + c.text(stillPlanning))
			return nil
		}
	}
	c.present(p.card, remark(c.text(planQuestion)), []button{{c.text(approveButton), approve}, {c.text(refuseButton), refuse(refused)}})
	c.unlessAnswered(p, refuse(lapsed))
}
