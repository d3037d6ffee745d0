package telegram

import (
	"context"
	"errors"
	"time"

	"github.com/go-telegram/bot/models"

	"myai-relay/agentloop/problem"
	"myai-relay/gateway/telegram/rich"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
)

const (
	pingInterval = 30 * time.Second
	// hostTimeout is longer than any wait of the host's own.
	hostTimeout = time.Minute
)

// A task runs on its chat's goroutine. If it fails because the link to the host
// was lost, it runs again on the next link. Any other failure is told to the user.
type task func() error

// A chat is one user's private chat with the bot. Other goroutines touch only its queues.
type chat struct {
	*gateway
	id int64
	// news is what the host has pushed, and inbox all other work.
	news, inbox *queue[task]
	out         *outbox

	link     *client.Client
	language language
	// session is nil while none is open.
	session *session
	// handed are the conversations that are handed over to the gateway.
	handed []string
	cards  []*card
}

func newChat(g *gateway, id int64) *chat {
	saved := g.memory.chat(id)
	c := &chat{gateway: g, id: id, news: newQueue[task](), inbox: newQueue[task](), language: saved.Language}
	c.out = &outbox{gateway: g, chat: id, jobs: newQueue[func() error]()}
	if saved.Session.Conversation != "" {
		c.session = newSession(saved.Session)
	}
	c.setMenu()
	for _, message := range saved.Armed {
		c.removeButtons(&post{message})
	}
	return c
}

func (c *chat) run() error {
	for c.ctx.Err() == nil {
		if err := c.connect(); errors.Is(err, errRevoked) {
			return err
		}
		sleep(c.ctx, c.api.timing.firstRetry)
	}
	return nil
}

// connect runs tasks for as long as one link to the host lasts.
func (c *chat) connect() (err error) {
	if c.link, err = c.dial(client.Options{OnPush: c.pushed}); err != nil {
		return err
	}
	defer c.link.Close()
	if err := c.perform(c.resume); err != nil {
		return err
	}
	pings := time.NewTicker(pingInterval)
	defer pings.Stop()
	for err == nil {
		if err = c.drain(); err != nil {
			break
		}
		select {
		case <-c.ctx.Done():
			err = c.ctx.Err()
		case <-c.link.Closed():
			err = client.ErrClosed
		case <-pings.C:
			err = tell(c, protocol.Ping, protocol.PingParams{NextMillis: (pingInterval + hostTimeout).Milliseconds()})
		case <-c.news.changed:
		case <-c.inbox.changed:
		}
	}
	return err
}

// drain puts the host's news first, so that the user's words meet the session as it now is.
func (c *chat) drain() error {
	for {
		source := c.news
		next, ok := source.first()
		if !ok && !c.session.isCatchingUp() {
			source = c.inbox
			next, ok = source.first()
		}
		if !ok {
			return nil
		}
		if err := c.perform(next); err != nil {
			return err
		}
		source.dropFirst()
	}
}

// perform returns an error only if the link was lost.
func (c *chat) perform(work task) error {
	err := c.guarded(work)
	if errors.Is(err, client.ErrClosed) {
		return err
	}
	if err != nil {
		c.say(c.explain(err))
	}
	return nil
}

// explain words a failure.
func (c *chat) explain(err error) string {
	if problem.Is(err, protocol.ErrNotHandedOver.Code) {
		return c.text(notSent)
	}
	return c.word(problem.From(err))
}

func (c *chat) word(known *problem.Problem) string {
	if c.language == french {
		return known.French()
	}
	return known.Message
}

// pushed runs on the link's goroutine.
func (c *chat) pushed(envelope protocol.Envelope) {
	if _, ok := client.Pushed(envelope, protocol.Revoked); ok {
		c.stop(errRevoked)
	} else if access, ok := client.Pushed(envelope, protocol.AccessChanged); ok {
		c.news.add(func() error { return c.changeAccess(access.Handed) })
	} else if listed, ok := client.Pushed(envelope, protocol.ConversationChanged); ok {
		c.news.add(func() error { return c.takeOver(listed) }) // It may have been handed over before it began.
	} else if gone, ok := client.Pushed(envelope, protocol.ConversationDeleted); ok {
		c.news.add(func() error { return c.lose(gone.ID) })
	} else if update, ok := client.Pushed(envelope, protocol.Updated); ok {
		c.news.add(func() error { return c.follow(update) })
	}
}

func request[P, R any](ctx context.Context, link *client.Client, method protocol.Method[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	result, err := client.Call(ctx, link, method, params)
	if err != nil && ctx.Err() != nil {
		err = client.ErrClosed
	}
	return result, err
}

// ask is for requests that the host answers at once.
func ask[R any](c *chat, method protocol.Method[protocol.None, R]) (R, error) {
	return request(c.ctx, c.link, method, protocol.None{})
}

func tell[P any](c *chat, method protocol.Method[P, protocol.None], params P) error {
	_, err := request(c.ctx, c.link, method, params)
	return err
}

// await is for slow requests, which must not hold up /stop. then runs as a task.
func await[P, R any](c *chat, method protocol.Method[P, R], params P, then func(R, error) error) {
	link := c.link
	c.start(func() error {
		result, err := request(c.ctx, link, method, params)
		c.inbox.add(func() error {
			switch {
			case !errors.Is(err, client.ErrClosed):
				return then(result, err)
			case link == c.link:
				return err
			}
			await(c, method, params, then)
			return nil
		})
		return nil
	})
}

func (c *chat) receive(sender *models.User, update *models.Update) error {
	if spoken := languageOf(sender.LanguageCode); sender.LanguageCode != "" && spoken != c.language {
		c.language = spoken
		c.out.remember(func(saved *savedChat) { saved.Language = spoken })
	}
	switch {
	case update.CallbackQuery != nil:
		return c.press(update.CallbackQuery)
	case update.Message == nil, update.Message.PinnedMessage != nil:
		return nil
	case update.Message.Text == "":
		c.say(c.text(onlyText))
		return nil
	}
	if name, argument, ok := parseCommand(update.Message.Text); ok {
		return c.runCommand(name, argument)
	}
	if asking := c.session.openQuestion(); asking != nil {
		return c.answer(asking, update.Message.Text)
	}
	return c.speak(c.messageID(update.ID, update.Message.Date), update.Message.Text, 0)
}

func (c *chat) text(wording phrase, args ...any) string { return wording.in(c.language, args...) }

func (c *chat) say(text string) { c.out.send(remark(text)) }

func remark(text string) outgoing {
	return outgoing{content: rich.Document{rich.Text(text)}, plain: true}
}

// silentRemark is a remark that makes no sound.
func silentRemark(text string) outgoing {
	quiet := remark(text)
	quiet.silent = true
	return quiet
}
