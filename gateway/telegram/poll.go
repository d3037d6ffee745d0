package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"
)

const (
	pollWait = 50 * time.Second
	// positionLife lies between the day for which Telegram keeps an update, and
	// the quiet week after which it numbers them afresh.
	positionLife = 3 * 24 * time.Hour
)

// A position is the last update that was handled.
type position struct {
	Update int64     `json:"update"`
	At     time.Time `json:"at"`
}

func (p position) offset() int64 {
	if time.Since(p.At) > positionLife {
		return 0
	}
	return p.Update + 1
}

// poll passes each update after a position to handle, until that or Telegram gives an error.
//
// The library's own loop is not used: it confirms an update to Telegram before
// its handler has finished, so a crash at that moment would lose a message.
func (a *api) poll(ctx context.Context, last position, handle func(*models.Update) error) error {
	for {
		var updates []json.RawMessage
		err := a.insist(ctx, func(ctx context.Context) (err error) {
			updates, err = a.getUpdates(ctx, last.offset())
			return err
		})
		if err != nil {
			return a.explain(err)
		}
		for _, raw := range updates {
			update := decodeUpdate(raw)
			if err := handle(update); err != nil {
				return err
			}
			last = position{update.ID, time.Now()}
		}
	}
}

// explain words the failure of a request that any good token may make.
func (a *api) explain(err error) error {
	if isRefusal(err) {
		return fmt.Errorf("the server %s does not answer as the Bot API (%w): check api_url and the token", a.redact(a.server), err)
	}
	return err
}

func (a *api) getUpdates(ctx context.Context, offset int64) ([]json.RawMessage, error) {
	form := url.Values{
		"offset":          {strconv.FormatInt(offset, 10)},
		"timeout":         {strconv.Itoa(int(pollWait.Seconds()))},
		"allowed_updates": {`["message","callback_query"]`},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.server+"/bot"+a.Token()+"/getUpdates", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := a.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply struct{ Result []json.RawMessage }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return nil, err
	}
	if reply.Result == nil {
		return nil, errors.New("the reply holds no updates")
	}
	return reply.Result, nil
}

// decodeUpdate keeps only the number of an update that it cannot read, so that polling moves past it.
func decodeUpdate(raw json.RawMessage) *models.Update {
	var update models.Update
	if json.Unmarshal(raw, &update) == nil {
		return &update
	}
	var head struct {
		ID int64 `json:"update_id"`
	}
	_ = json.Unmarshal(raw, &head)
	return &models.Update{ID: head.ID}
}

// privateSender returns who wrote or pressed, provided that it was in their own chat with the bot.
func privateSender(update *models.Update) *models.User {
	user, chat := update.EffectiveUser(), update.EffectiveChat()
	if user == nil || chat == nil || chat.ID != user.ID {
		return nil
	}
	return user
}
