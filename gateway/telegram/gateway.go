// Package telegram is a door to the agent from Telegram. It polls the Bot API,
// opens no port, and is to the host a restricted device like any other.
//
// Each allowed user has a chat. One goroutine owns a chat's state and its
// connection to the host; another, its outbox, talks to Telegram in order.
package telegram

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/gofrs/flock"

	"myai-relay/agentloop/problem"
	"myai-relay/e2ee"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
)

const (
	deviceName = "Telegram"
	keyFile    = "telegram.key"
	// lockFile is held by whoever polls: the gateway or its set-up.
	lockFile = "telegram.lock"
)

var errRevoked = errors.New(`its device was revoked: run "myai-relay telegram setup" to turn it on again`)

// Settings are the [telegram] table of config.toml. Users' files hold these names, so none may change.
type Settings struct {
	Token string `toml:"token"`
	// AllowedUsers are Telegram's numeric IDs. A user's private chat with the bot has the same ID.
	AllowedUsers []int64 `toml:"allowed_users"`
	APIURL       string  `toml:"api_url"`
	// Approvals lets approvals be answered from Telegram.
	Approvals bool `toml:"approvals"`
}

// Options are what a gateway is made of.
type Options struct {
	Settings
	StateDir string
	// Address and Host lead to the host.
	Address string
	Host    e2ee.PublicKey
	// Invite makes the invitation of a restricted device.
	Invite func() (e2ee.Secret, error)
	// Say prints a line on the host's screen.
	Say func(format string, args ...any)
}

// timing is a type so that tests can run the clock faster.
type timing struct {
	// messageGap is the lasting rate of messages to one chat.
	messageGap time.Duration
	// A draft lasts 30 seconds, and the typing action 5.
	draftGap, draftRefresh, typingRefresh time.Duration
	approvalPatience                      time.Duration
	firstRetry, lastRetry                 time.Duration
}

var realTime = timing{
	messageGap: time.Second,
	draftGap:   2 * time.Second, draftRefresh: 20 * time.Second, typingRefresh: 4 * time.Second,
	approvalPatience: 15 * time.Minute,
	firstRetry:       time.Second, lastRetry: 30 * time.Second,
}

type gateway struct {
	options Options
	api     *api
	memory  *memory
	key     e2ee.Key
	device  string
	chats   map[int64]*chat

	// ctx ends with the gateway, and stop ends it with a cause.
	ctx   context.Context
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup
}

// Run serves until ctx ends. It returns sooner, with the cause, only if the user has to step in. It never panics.
func Run(ctx context.Context, options Options) error { return run(ctx, options, realTime) }

func run(ctx context.Context, options Options, timing timing) error {
	if len(options.AllowedUsers) == 0 || slices.Min(options.AllowedUsers) <= 0 {
		return errors.New(`the setting allowed_users must list at least one user, and no group: run "myai-relay telegram setup"`)
	}
	unlock, err := lock(options.StateDir, `"myai-relay telegram setup" is running: restart the host once it has finished`)
	if err != nil {
		return err
	}
	defer unlock()

	g := &gateway{options: options, chats: map[int64]*chat{}}
	if g.api, err = newAPI(options.Settings, timing, options.Say); err != nil {
		return err
	}
	if g.memory, err = loadMemory(options.StateDir, g.api.ID()); err != nil {
		return err
	}
	g.ctx, g.stop = context.WithCancelCause(ctx)
	g.start(g.serve)
	g.tasks.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(g.ctx)
}

func lock(stateDir, ifHeld string) (unlock func(), err error) {
	file := flock.New(filepath.Join(stateDir, lockFile))
	locked, err := file.TryLock()
	if err == nil && !locked {
		err = errors.New(ifHeld)
	}
	return func() { file.Close() }, err
}

// start runs a part of the gateway, whose failure ends the gateway and nothing else.
func (g *gateway) start(part func() error) {
	g.tasks.Go(func() {
		if err := g.guarded(part); err != nil {
			g.stop(err)
		}
	})
}

// guarded turns a panic into an error.
func (g *gateway) guarded(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			g.api.trouble("The Telegram gateway met a bug, please report it: %v %s", fault, debug.Stack())
			err = errors.New("the gateway met a bug: the host's output has the details")
		}
	}()
	return work()
}

func (g *gateway) serve() error {
	var me *models.User
	err := g.api.insist(g.ctx, func(ctx context.Context) (err error) {
		me, err = g.api.GetMe(ctx)
		return err
	})
	if err != nil {
		return g.api.explain(err)
	}
	if err := g.pair(); err != nil {
		return err
	}
	handled := g.memory.saved.Handled
	g.clearOtherMenus(slices.Collect(maps.Keys(g.memory.saved.Chats)))
	for _, id := range g.options.AllowedUsers {
		if g.chats[id] == nil {
			g.chats[id] = newChat(g, id)
			g.start(g.chats[id].run)
			g.start(g.chats[id].out.run)
		}
	}
	g.options.Say("The Telegram gateway is on, as @%s.", me.Username)
	return g.api.poll(g.ctx, handled, g.dispatch)
}

// pair makes sure that the gateway is a device of the host.
func (g *gateway) pair() (err error) {
	if g.key, err = e2ee.ReadOrCreateKey(filepath.Join(g.options.StateDir, keyFile)); err != nil {
		return err
	}
	link, err := g.dial(client.Options{})
	if problem.Is(err, protocol.ErrNotPaired.Code) {
		var secret e2ee.Secret
		if secret, err = g.options.Invite(); err == nil {
			hello := protocol.HelloParams{Name: deviceName, Invitation: base64.RawURLEncoding.EncodeToString(secret[:])}
			link, err = g.dial(client.Options{Hello: hello})
			g.record(forgetSessions)
		}
	}
	if errors.Is(err, errRevoked) {
		return err
	}
	if err != nil {
		return fmt.Errorf("it could not pair with the host (%w): restart the host", err)
	}
	g.device = link.Welcome.Device.ID
	link.Close()
	return nil
}

// forgetSessions is for a new device, which cannot see the conversations of the last one.
func forgetSessions(saved *savedState) {
	for _, chat := range saved.Chats {
		chat.Session, chat.Driven, chat.HandedOver = savedSession{}, nil, nil
	}
}

func (g *gateway) dial(options client.Options) (*client.Client, error) {
	options.Address, options.Host, options.Key = g.options.Address, g.options.Host, g.key
	ctx, cancel := context.WithTimeout(g.ctx, hostTimeout)
	defer cancel()
	link, err := client.Dial(ctx, options)
	if problem.Is(err, protocol.ErrRevoked.Code) {
		return nil, errRevoked
	}
	return link, err
}

// dispatch returns once an update has taken effect and is recorded as handled. Strangers get no sign of life.
func (g *gateway) dispatch(update *models.Update) error {
	sender := privateSender(update)
	if sender == nil || g.chats[sender.ID] == nil {
		return nil
	}
	c, handled := g.chats[sender.ID], make(chan struct{})
	c.inbox.add(func() error { return c.receive(sender, update) })
	c.inbox.add(func() error {
		g.record(func(saved *savedState) { saved.Handled = position{update.ID, time.Now()} })
		close(handled)
		return nil
	})
	select {
	case <-handled:
		return nil
	case <-g.ctx.Done():
		return g.ctx.Err()
	}
}

// record changes the memory. On a full disk the gateway carries on from what it holds.
func (g *gateway) record(edit func(*savedState)) {
	if err := g.memory.change(edit); err != nil {
		g.api.trouble("The Telegram gateway cannot save its place (%v): free some disk space, or a restart may repeat messages.", err)
	}
}
