package telegram

import (
	"fmt"
	"strconv"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
)

// progress is what a turn is doing, and since when it has been running.
type progress struct {
	phase string
	began time.Time
}

// A lastProgress is when the signs of work were last given.
type lastProgress struct {
	// drawn is what the draft shows. It is zero while there is none.
	drawn            progress
	drawnAt, typedAt time.Time
}

// messageSent notes that a message has taken the place of the draft and ended the typing action.
func (p *lastProgress) messageSent() { p.drawn, p.typedAt = progress{}, time.Time{} }

// show starts, changes or, with nil, stops the signs of work.
func (o *outbox) show(current *progress) {
	o.progress.Store(current)
	o.jobs.wake()
}

// idle gives one sign of work if one is due, and otherwise waits. Signs are
// never queued, so none can arrive late or ahead of a message. They are not
// repeated if they fail, because the next will do as well.
func (o *outbox) idle() {
	var due <-chan time.Time
	if current := o.progress.Load(); current != nil {
		untilDraft, untilTyping := o.untilDraft(*current), time.Until(o.lastProgress.typedAt.Add(o.api.timing.typingRefresh))
		wait := max(min(untilDraft, untilTyping), o.api.holdLeft())
		switch {
		case wait > 0:
			due = time.After(wait)
		case untilDraft <= 0:
			o.draw(*current)
			return
		default:
			params := bot.SendChatActionParams{ChatID: o.chat, Action: models.ChatActionTyping}
			_ = o.api.once(o.ctx, method(o.api.SendChatAction, params))
			o.lastProgress.typedAt = time.Now()
			return
		}
	}
	select {
	case <-o.ctx.Done():
	case <-o.jobs.changed:
	case <-due:
	}
}

func (o *outbox) untilDraft(current progress) time.Duration {
	if current == o.lastProgress.drawn {
		return time.Until(o.lastProgress.drawnAt.Add(o.api.timing.draftRefresh))
	}
	return time.Until(o.lastProgress.drawnAt.Add(o.api.timing.draftGap))
}

func (o *outbox) draw(current progress) {
	params := bot.SendMessageDraftParams{
		ChatID:  o.chat,
		DraftID: strconv.FormatInt(current.began.Unix(), 10),
		Text:    current.phase + " · " + elapsed(time.Since(current.began)),
	}
	_ = o.api.once(o.ctx, method(o.api.SendMessageDraft, params))
	o.lastProgress.drawn, o.lastProgress.drawnAt = current, time.Now()
}

func elapsed(duration time.Duration) string {
	seconds := int(duration.Seconds())
	if seconds < 60 {
		return fmt.Sprintf("%d s", seconds)
	}
	return fmt.Sprintf("%d min %02d s", seconds/60, seconds%60)
}
