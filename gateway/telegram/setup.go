package telegram

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
)

const (
	// codeLetters of base32 are 50 bits, far more than can be guessed through Telegram in codeLife.
	codeLetters = 10
	codeLife    = 10 * time.Minute
)

// A Setup finds out who the bot's user is.
type Setup struct {
	StateDir string
	// Settings are those in force.
	Settings Settings
	// IsPaired says that the host has a gateway that was not revoked.
	IsPaired bool
	// Token asks the user for the bot's token.
	Token func() (string, error)
	// Save stores the new settings.
	Save func(Settings) error
	Say  func(format string, args ...any)
}

// Run takes a token, shows a one-time code, and allows the user who sends it. Nothing changes unless one does.
func (s *Setup) Run(ctx context.Context) (err error) {
	unlock, err := lock(s.StateDir, "the Telegram gateway is running, and would take the code for a message: stop the host, then run this again")
	if err != nil {
		return err
	}
	defer unlock()
	if s.Settings.Token, err = s.Token(); err != nil {
		return err
	}
	telegram, err := newAPI(s.Settings, realTime, s.Say)
	if err != nil {
		return err
	}
	remembered, err := loadMemory(s.StateDir, telegram.ID())
	if err != nil {
		return err
	}
	claim, err := s.awaitCode(ctx, telegram, remembered.saved.Handled)
	if err != nil {
		return err
	}
	user := claim.Message.From
	if err := remembered.change(func(saved *savedState) { saved.Handled = position{claim.ID, time.Now()} }); err != nil {
		return err
	}
	if err := s.allow(user.ID); err != nil {
		return err
	}
	s.Say("Allowed %s (user %d). The allow-list is now %v.", strings.TrimSpace(user.FirstName+" "+user.LastName), user.ID, s.Settings.AllowedUsers)
	confirmation := bot.SendMessageParams{ChatID: user.ID, Text: setUp.in(languageOf(user.LanguageCode))}
	_ = telegram.once(ctx, method(telegram.SendMessage, confirmation)) // The terminal has said it too.
	return nil
}

// allow adds a user. A revoked gateway starts over, with a new key and none of its old users.
func (s *Setup) allow(user int64) error {
	key := filepath.Join(s.StateDir, keyFile)
	_, err := os.Stat(key)
	wasRevoked := !s.IsPaired && !errors.Is(err, fs.ErrNotExist)
	if wasRevoked {
		s.Settings.AllowedUsers = nil
	}
	if !slices.Contains(s.Settings.AllowedUsers, user) {
		s.Settings.AllowedUsers = append(s.Settings.AllowedUsers, user)
	}
	if err := s.Save(s.Settings); err != nil || !wasRevoked {
		return err
	}
	return os.Remove(key)
}

var errClaimed = errors.New("the code was sent")

func (s *Setup) awaitCode(ctx context.Context, telegram *api, last position) (claim *models.Update, err error) {
	var me *models.User
	err = telegram.once(ctx, func(ctx context.Context) (err error) {
		me, err = telegram.GetMe(ctx)
		return err
	})
	if err != nil && !isRefusal(err) && !errors.Is(err, errBadToken) {
		return nil, fmt.Errorf("the Bot API cannot be reached (%w): check the network, then run this again", err)
	}
	if err != nil {
		return nil, telegram.explain(err)
	}

	code := rand.Text()[:codeLetters]
	s.Say("Within %d minutes, send the code %s to @%s in a private chat, or open https://t.me/%[3]s?start=%[2]s", int(codeLife.Minutes()), code, me.Username)
	ctx, cancel := context.WithTimeout(ctx, codeLife)
	defer cancel()
	err = telegram.poll(ctx, last, func(update *models.Update) error {
		sender := privateSender(update)
		switch hasCode := update.Message != nil && strings.Contains(strings.ToUpper(update.Message.Text), code); {
		case hasCode && sender == nil:
			return errors.New("the code was sent in a group, where others can read it: run this again, and send the new code in a private chat")
		case hasCode:
			claim = update
			return errClaimed
		case update.Message != nil && sender != nil && slices.Contains(s.Settings.AllowedUsers, sender.ID):
			s.Say("A message from user %d is not the code, and will not reach the agent.", sender.ID)
		}
		return nil
	})
	switch {
	case errors.Is(err, errClaimed):
		return claim, nil
	case ctx.Err() != nil:
		return nil, errors.New("the code was not sent, so nothing was changed: run this again for a new one")
	}
	return nil, err
}
