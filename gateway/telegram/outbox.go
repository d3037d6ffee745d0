package telegram

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"myai-relay/gateway/telegram/rich"
)

const (
	// messageBurst is how many messages may go out at once, before messageGap applies.
	messageBurst = 5
	// maxRichErrors is after how many errors of Telegram's own a rich message goes out plain: its form may be their cause.
	maxRichErrors = 4
)

// An outbox says all that is said to one chat, in order. Its callers never wait for Telegram.
type outbox struct {
	*gateway
	chat int64
	jobs *queue[func() error]
	// progress is nil unless a turn is at work.
	progress atomic.Pointer[progress]

	// Used by the outbox's goroutine only.
	// paidUntil is when the messages sent so far would have ended at the lasting rate.
	paidUntil    time.Time
	lastProgress lastProgress
}

// A post is a message, or the last of several that one text took.
type post struct {
	// id belongs to the outbox's goroutine. It is zero until the message is out.
	id int
}

// An outgoing is something to say.
type outgoing struct {
	content rich.Document
	// plain is for short remarks: every client shows them, and commands in them can be tapped.
	plain  bool
	silent bool
	// keyboard goes under the last part, so it never appears unless all of the content has.
	keyboard models.ReplyMarkup
	// post is optional. If it is out already, it is rewritten.
	post *post
}

func (o *outbox) run() error {
	for o.ctx.Err() == nil {
		job, ok := o.jobs.first()
		if !ok {
			o.idle()
			continue
		}
		o.jobs.dropFirst()
		switch err := o.guarded(job); {
		case errors.Is(err, errBadToken):
			return err
		case err != nil && o.ctx.Err() == nil:
			o.api.trouble("Telegram refused something for user %d (%v). If they have blocked the bot or never opened it, they should send it /start.", o.chat, err)
		}
	}
	return nil
}

// remember changes the chat's memory at once.
func (o *outbox) remember(edit func(*savedChat)) {
	o.record(func(saved *savedState) { edit(saved.chat(o.chat)) })
}

func (o *outbox) send(messages ...outgoing) { o.sendThen(messages, nil) }

// sendThen changes the memory once the messages are out. It is one job, so that a shutdown cannot come between the two.
func (o *outbox) sendThen(messages []outgoing, edit func(*savedChat)) {
	o.jobs.add(func() (refused error) {
		for _, next := range messages {
			err := o.deliver(next)
			if err != nil && !isRefusal(err) {
				return err
			}
			refused = errors.Join(refused, err)
		}
		if edit != nil {
			o.remember(edit)
		}
		return refused
	})
}

// sendOptions say how one message goes out.
type sendOptions struct {
	// rewrites is the message to replace, or zero.
	rewrites int
	silent   bool
	keyboard models.ReplyMarkup
}

// part returns the sendOptions of one of several messages that stand for one.
func (e sendOptions) part(index, count int) sendOptions {
	if index > 0 {
		e.rewrites = 0
	}
	if index < count-1 {
		e.keyboard = nil
	}
	return e
}

func (o *outbox) deliver(l outgoing) (err error) {
	target := cmp.Or(l.post, &post{})
	whole := sendOptions{rewrites: target.id, silent: l.silent, keyboard: l.keyboard}
	parts := l.content.Messages()
	for i, part := range parts {
		if !l.plain {
			target.id, err = o.putRich(whole.part(i, len(parts)), part)
		}
		if l.plain || isRefusal(err) {
			target.id, err = o.putPlain(whole.part(i, len(parts)), part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *outbox) putRich(e sendOptions, content rich.Document) (id int, err error) {
	message := content.Message()
	return o.put(e, maxRichErrors, func(ctx context.Context) (*models.Message, error) {
		if e.rewrites != 0 {
			return o.api.EditMessageText(ctx, &bot.EditMessageTextParams{
				ChatID: o.chat, MessageID: e.rewrites, RichMessage: &message, ReplyMarkup: e.keyboard,
			})
		}
		return o.api.SendRichMessage(ctx, &bot.SendRichMessageParams{
			ChatID: o.chat, RichMessage: message, DisableNotification: e.silent, ReplyMarkup: e.keyboard,
		})
	})
}

func (o *outbox) putPlain(whole sendOptions, content rich.Document) (id int, err error) {
	// For a preview Telegram would fetch an address that the model wrote.
	noPreview := &models.LinkPreviewOptions{IsDisabled: new(true)}
	pieces := content.Plain()
	for i := 0; i < len(pieces) && err == nil; i++ {
		e, piece := whole.part(i, len(pieces)), pieces[i]
		id, err = o.put(e, endlessly, func(ctx context.Context) (*models.Message, error) {
			if e.rewrites != 0 {
				return o.api.EditMessageText(ctx, &bot.EditMessageTextParams{
					ChatID: o.chat, MessageID: e.rewrites, Text: piece.Text, Entities: piece.Entities,
					LinkPreviewOptions: noPreview, ReplyMarkup: e.keyboard,
				})
			}
			return o.api.SendMessage(ctx, &bot.SendMessageParams{
				ChatID: o.chat, Text: piece.Text, Entities: piece.Entities,
				LinkPreviewOptions: noPreview, DisableNotification: e.silent, ReplyMarkup: e.keyboard,
			})
		})
	}
	return id, err
}

func (o *outbox) put(e sendOptions, serverErrors int, request func(context.Context) (*models.Message, error)) (id int, err error) {
	if e.rewrites == 0 {
		o.pace()
		defer o.lastProgress.messageSent()
	}
	id = e.rewrites
	err = o.api.insistUpTo(o.ctx, serverErrors, finishing(func(ctx context.Context) error {
		message, err := request(ctx)
		if err == nil {
			id = message.ID
		} else if strings.HasPrefix(err.Error(), "error decode response result") {
			return nil // Telegram took it, and described it in a form that the library does not know.
		}
		return err
	}))
	return id, unlessUnchanged(err)
}

func (o *outbox) pace() {
	gap := o.api.timing.messageGap
	o.paidUntil = time.Now().Add(max(time.Until(o.paidUntil), 0) + gap)
	sleep(o.ctx, time.Until(o.paidUntil)-messageBurst*gap)
}

// setKeyboard replaces the buttons of a post, or removes them.
func (o *outbox) setKeyboard(target *post, keyboard models.ReplyMarkup) {
	o.jobs.add(func() error {
		if target.id == 0 {
			return nil
		}
		params := bot.EditMessageReplyMarkupParams{ChatID: o.chat, MessageID: target.id, ReplyMarkup: keyboard}
		if err := o.api.insist(o.ctx, method(o.api.EditMessageReplyMarkup, params)); !isRefusal(err) {
			return err
		}
		return nil // It is as wanted already, or the user has deleted it.
	})
}

// unlessUnchanged forgives an edit that Telegram refuses because it has been made already.
func unlessUnchanged(err error) error {
	if isRefusal(err) && strings.Contains(err.Error(), "message is not modified") {
		return nil
	}
	return err
}

// acknowledge ends the spinner on a button, with an alert if there is a text.
func (o *outbox) acknowledge(press, alert string) {
	o.jobs.add(func() error {
		params := bot.AnswerCallbackQueryParams{CallbackQueryID: press, Text: alert, ShowAlert: alert != ""}
		_ = o.api.once(o.ctx, method(o.api.AnswerCallbackQuery, params)) // It is of no use later.
		return nil
	})
}
