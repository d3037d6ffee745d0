package telegram

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"myai-relay/agentloop/problem"
	"myai-relay/relay/protocol"
)

// sessionsPerPage is how many conversations /sessions shows at once.
const sessionsPerPage = 10

// open makes a conversation the chat's session.
func (c *chat) open(saved savedSession) error {
	if err := c.leave(); err != nil {
		return err
	}
	c.session = newSession(saved)
	c.out.remember(func(chat *savedChat) { chat.Session = saved })
	return c.subscribe()
}

// leave closes the session here. The conversation stays on the host.
func (c *chat) leave() error {
	s := c.session
	if s == nil {
		return nil
	}
	if err := tell(c, protocol.Unsubscribe, protocol.Ref{ID: s.id}); err != nil {
		return err
	}
	for _, open := range s.prompts {
		c.closePrompt(open)
	}
	c.session = nil
	c.out.show(nil)
	c.out.remember(func(chat *savedChat) { chat.Session = savedSession{} })
	return nil
}

// subscribe resumes after the last event seen. A session that is out of reach
// is kept: after a restart of the host, its workspace has yet to hand it over again.
func (c *chat) subscribe() error {
	s := c.session
	if s == nil || s.subscribed {
		return nil
	}
	err := tell(c, protocol.Subscribe, protocol.SubscribeParams{Conversation: s.id, After: s.seen})
	switch s.subscribed, s.isCurrent = err == nil, false; {
	case problem.Is(err, protocol.ErrNoConversation.Code):
		return nil
	case problem.Is(err, protocol.ErrLogReplaced.Code):
		return c.lose(s.id)
	}
	return err
}

// lose handles a conversation that was deleted or taken back.
func (c *chat) lose(conversation string) error {
	if c.session == nil || c.session.id != conversation {
		return nil
	}
	if err := c.leave(); err != nil {
		return err
	}
	c.say(c.text(closedElsewhere))
	return nil
}

func (c *chat) end() error {
	s := c.session
	if s == nil {
		c.say(c.text(noSession))
		return nil
	}
	// A turn that is only being watched from here belongs to whoever started it.
	if s.isRunning() && s.drivenHere {
		if err := tell(c, protocol.Stop, protocol.StopParams{ID: s.id}); err != nil {
			return err
		}
	}
	if err := c.leave(); err != nil {
		return err
	}
	c.say(c.text(sessionClosed))
	return nil
}

// messageID is the same whenever Telegram repeats an update, which the host then ignores.
func (c *chat) messageID(update int64, date int) string {
	return fmt.Sprintf("%s%d-%d", c.messagePrefix(), update, date)
}

func (c *chat) messagePrefix() string { return fmt.Sprintf("telegram-%d-", c.id) }

// speak sends a message into the session, or into a new chat if none is open.
func (c *chat) speak(id, text string, approves int64) error {
	if c.session == nil {
		if err := c.open(fresh(protocol.SharedWorkspace{})); err != nil {
			return err
		}
	}
	s := c.session
	if !s.subscribed {
		c.say(c.text(notSent))
		return nil
	}
	if err := tell(c, protocol.Send, protocol.SendParams{Conversation: s.id, Start: s.start, ID: id, Text: text, Approves: approves}); err != nil {
		return err
	}
	if !slices.Contains(c.memory.chat(c.id).Driven, s.id) {
		c.out.remember(func(chat *savedChat) { chat.Driven = with(chat.Driven, s.id) })
	}
	return nil
}

// fresh describes a session in a workspace or, with the zero workspace, a plain chat.
func fresh(workspace protocol.SharedWorkspace) savedSession {
	start := &protocol.NewConversation{Instance: workspace.Instance}
	if workspace.Worker {
		start.Instance = workspace.ID // This name outlasts a restart of the worker.
	}
	return savedSession{Conversation: rand.Text(), Workspace: workspace.Name, Start: start}
}

func (c *chat) openNew(workspace protocol.SharedWorkspace) error {
	if err := c.open(fresh(workspace)); err != nil {
		return err
	}
	c.say(c.text(opened, c.describe(c.session)))
	return nil
}

// offerNew takes the name of a shared workspace, and never a path.
func (c *chat) offerNew(name string) error {
	shared, err := ask(c, protocol.ListShared)
	if err != nil {
		return err
	}
	named := slices.DeleteFunc(slices.Clone(shared), func(w protocol.SharedWorkspace) bool { return !strings.EqualFold(w.Name, name) })
	question := c.text(whereTo)
	switch {
	case name == "" && len(shared) == 0:
		return c.openNew(protocol.SharedWorkspace{})
	case len(named) == 1:
		return c.openNew(named[0])
	case name != "" && len(named) == 0:
		question = c.text(noSuchWorkspace) + "\n" + question
	}
	menu := newCard()
	choose := func(workspace protocol.SharedWorkspace) error {
		err := c.openNew(workspace)
		if err == nil {
			c.withdraw(menu)
		}
		return err
	}
	plain := button{"💬 " + c.text(plainChat), func() error { return choose(protocol.SharedWorkspace{}) }}
	c.present(menu, remark(question), arrange(append([]button{plain}, workspaceButtons(shared, choose)...))...)
	return nil
}

func workspaceButtons(shared []protocol.SharedWorkspace, choose func(protocol.SharedWorkspace) error) (buttons []button) {
	for _, workspace := range shared[:min(len(shared), maxChoices)] {
		buttons = append(buttons, button{"📁 " + workspace.Name + " · " + workspace.Device, func() error { return choose(workspace) }})
	}
	return buttons
}

func (c *chat) listSessions() error {
	all, err := ask(c, protocol.ListConversations)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		c.say(c.text(noSessions))
		return nil
	}
	driven := c.memory.chat(c.id).Driven
	var here, elsewhere []protocol.Conversation
	for _, conversation := range all {
		if conversation.Creator == c.device || slices.Contains(driven, conversation.ID) {
			here = append(here, conversation)
		} else {
			elsewhere = append(elsewhere, conversation)
		}
	}
	c.showSessions(newCard(), [2][]protocol.Conversation{here, elsewhere}, 0)
	return nil
}

// showSessions shows a page of each group, so that many of the first do not bury the second.
func (c *chat) showSessions(menu *card, groups [2][]protocol.Conversation, page int) {
	const perGroup = sessionsPerPage / len(groups)
	var sections []string
	var buttons []button
	for i, heading := range []phrase{drivenFromHere, otherSessions} {
		lines := []string{c.text(heading)}
		for _, conversation := range pageOf(groups[i], page, perGroup) {
			number := fmt.Sprint(len(buttons) + 1)
			lines = append(lines, number+". "+c.listing(conversation))
			buttons = append(buttons, button{number + ". " + shorten(titleOf(conversation), rowLetters/2-4), func() error { return c.join(conversation, joined) }})
		}
		if len(lines) > 1 {
			sections = append(sections, strings.Join(lines, "\n"))
		}
	}
	pages := pageCount(max(len(groups[0]), len(groups[1])), perGroup)
	turn := pager(page, pages, func(page int) { c.showSessions(menu, groups, page) })
	c.present(menu, remark(strings.Join(sections, "\n\n")), append(arrange(buttons), turn)...)
}

// titleOf stands in for the title that a rewind took back.
func titleOf(conversation protocol.Conversation) string { return cmp.Or(conversation.Title, "…") }

func (c *chat) listing(conversation protocol.Conversation) string {
	line := titleOf(conversation)
	if conversation.WorkspaceName != "" {
		line += " · " + shorten(conversation.WorkspaceName, rowLetters)
	}
	if conversation.Task.State != "" {
		line += " · " + c.text(taskWording(conversation.Task.State))
	} else if conversation.Running {
		line += " · " + c.text(atWork)
	}
	if c.session != nil && c.session.id == conversation.ID {
		line += " · " + c.text(openHere)
	}
	return line
}

// join opens a conversation that has begun. Its last answer is shown, not all of its past.
func (c *chat) join(conversation protocol.Conversation, announcement phrase) error {
	if err := c.open(savedSession{Conversation: conversation.ID, Workspace: conversation.WorkspaceName, Shown: joining}); err != nil {
		return err
	}
	if c.session.subscribed {
		c.say(c.text(announcement, titleOf(conversation)))
		return nil
	}
	return c.lose(conversation.ID)
}

// resume begins a link: it asks for what the host then keeps it told of.
func (c *chat) resume() error {
	if c.session != nil {
		c.session.subscribed = false
	}
	if err := c.subscribe(); err != nil {
		return err
	}
	_, err := ask(c, protocol.ListShared)
	return err
}

// changeAccess takes in which conversations are now handed over.
func (c *chat) changeAccess(handed []string) error {
	for _, id := range c.handed {
		if !slices.Contains(handed, id) {
			c.out.remember(func(chat *savedChat) { chat.HandedOver = without(chat.HandedOver, id) })
		}
	}
	c.handed = handed
	if err := c.subscribe(); err != nil || len(handed) == 0 {
		return err
	}
	all, err := ask(c, protocol.ListConversations)
	for _, conversation := range slices.Backward(all) {
		err = errors.Join(err, c.takeOver(conversation))
	}
	return err
}

// takeOver follows a conversation that has just been handed over, unless that would walk out on a turn.
func (c *chat) takeOver(conversation protocol.Conversation) (err error) {
	if !slices.Contains(c.handed, conversation.ID) || slices.Contains(c.memory.chat(c.id).HandedOver, conversation.ID) {
		return nil
	}
	switch {
	case c.session != nil && c.session.id == conversation.ID:
	case c.session.isRunning():
		follow := button{c.text(openButton), func() error { return c.join(conversation, joined) }}
		c.present(newCard(), remark(c.text(handedOver, titleOf(conversation))), []button{follow})
	default:
		err = c.join(conversation, handedOverAndOpen)
	}
	if err == nil {
		c.out.remember(func(chat *savedChat) { chat.HandedOver = with(chat.HandedOver, conversation.ID) })
	}
	return err
}
