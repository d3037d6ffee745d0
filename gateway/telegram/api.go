package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"
)

const (
	publicAPI = "https://api.telegram.org"
	// requestTimeout leaves room for a long poll.
	requestTimeout = pollWait + 20*time.Second
	// finishGrace lets a request under way finish at shutdown, so that it is not made again after a restart.
	finishGrace     = time.Second
	maxRefusalBytes = 4 << 10
	// repeatSilence is how long the host's screen is spared a trouble that it was told of.
	repeatSilence = 10 * time.Minute
	endlessly     = math.MaxInt
)

var errBadToken = errors.New(`the bot token was refused: get the current one from @BotFather, and run "myai-relay telegram setup"`)

// An api is one bot's way to Telegram. No error that leaves it holds the token.
type api struct {
	*bot.Bot
	server string
	client *http.Client
	timing timing
	say    func(format string, args ...any)

	mu sync.Mutex
	// notBefore is when the last retry_after ends.
	notBefore time.Time
	told      map[string]time.Time
}

func newAPI(settings Settings, timing timing, say func(string, ...any)) (*api, error) {
	if !regexp.MustCompile(`^\d+:[\w-]+$`).MatchString(settings.Token) {
		return nil, errors.New("that is not a bot token: copy it whole from @BotFather, where it looks like 123456789:AAE…")
	}
	server := strings.TrimRight(cmp.Or(settings.APIURL, publicAPI), "/")
	if parsed, err := url.Parse(server); err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" {
		return nil, errors.New("the setting api_url is not usable: write it as http://host:port or https://host")
	}
	a := &api{server: server, timing: timing, say: say, told: map[string]time.Time{}}
	a.client = &http.Client{
		Timeout: requestTimeout,
		// A redirect would pass the token on, in the Referer header.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var err error
	a.Bot, err = bot.New(settings.Token, bot.WithServerURL(server), bot.WithSkipGetMe(), bot.WithHTTPClient(requestTimeout, a))
	return a, err
}

// A refusal is an answer other than 200.
type refusal struct {
	status      int
	Description string
	Parameters  struct {
		RetryAfter int `json:"retry_after"`
	}
}

func (r *refusal) Error() string {
	return cmp.Or(r.Description, fmt.Sprint(r.status, " ", http.StatusText(r.status)))
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*refusal](err)
	return ok
}

// isFinal holds when asking again cannot help.
func (r *refusal) isFinal() bool {
	return r.status/100 == 4 && r.status != http.StatusTooManyRequests && r.status != http.StatusConflict
}

// Do makes every request, the library's too, so that all refusals come in one form.
func (a *api) Do(request *http.Request) (*http.Response, error) {
	response, err := a.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // The rest is the address, with the token in it.
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	refused := &refusal{status: response.StatusCode}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxRefusalBytes)).Decode(refused) // A proxy's page leaves only the status.
	refused.Description = a.redact(refused.Description)
	return nil, refused
}

func (a *api) redact(text string) string {
	_, secret, _ := strings.Cut(a.Token(), ":")
	return strings.ReplaceAll(text, secret, "***")
}

// once makes a request as soon as Telegram allows. It fails with a [refusal], errBadToken or a fault of the network.
func (a *api) once(ctx context.Context, request func(context.Context) error) error {
	for wait := a.holdLeft(); wait > 0 && ctx.Err() == nil; wait = a.holdLeft() {
		sleep(ctx, wait)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := request(ctx)
	refused, answered := errors.AsType[*refusal](err)
	switch {
	case err == nil:
		return nil
	case !answered:
		return errors.New(a.redact(cmp.Or(errors.Unwrap(err), err).Error()))
	case refused.status == http.StatusUnauthorized:
		return errBadToken
	case refused.Parameters.RetryAfter > 0:
		a.hold(time.Duration(refused.Parameters.RetryAfter) * time.Second)
	}
	return refused
}

func (a *api) hold(wait time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if until := time.Now().Add(wait); until.After(a.notBefore) {
		a.notBefore = until
	}
}

func (a *api) holdLeft() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Until(a.notBefore)
}

// insist repeats a request until it succeeds, is refused for good, or ctx ends.
func (a *api) insist(ctx context.Context, request func(context.Context) error) error {
	return a.insistUpTo(ctx, endlessly, request)
}

// insistUpTo is insist, but takes it for a refusal once Telegram has answered with so many errors of its own (5xx).
func (a *api) insistUpTo(ctx context.Context, serverErrors int, request func(context.Context) error) error {
	for pause := a.timing.firstRetry; ; pause = min(2*pause, a.timing.lastRetry) {
		err := a.once(ctx, request)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		refused, answered := errors.AsType[*refusal](err)
		if answered && refused.status >= http.StatusInternalServerError {
			serverErrors--
		}
		switch {
		case err == nil, errors.Is(err, errBadToken), answered && refused.isFinal(), serverErrors == 0:
			return err
		case answered && refused.Parameters.RetryAfter > 0:
			continue
		case answered && refused.status == http.StatusConflict:
			a.explainConflict(refused)
		default:
			a.trouble("Telegram cannot be reached (%v). Trying again: nothing is lost meanwhile.", err)
		}
		sleep(ctx, pause)
	}
}

func (a *api) explainConflict(refused *refusal) {
	if strings.Contains(refused.Description, "webhook") {
		a.trouble("This Telegram bot has a webhook, which takes its messages (409): remove it with the Bot API's deleteWebhook, or set up another bot.")
	} else {
		a.trouble("Another program is reading this Telegram bot's messages (409): stop it, or give each host a bot of its own.")
	}
}

// trouble tells the host's screen, unless it was told the like lately.
func (a *api) trouble(format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.told[format]) > repeatSilence {
		a.told[format] = time.Now()
		a.say("%s", a.redact(fmt.Sprintf(format, args...)))
	}
}

// finishing makes a request outlast its context by finishGrace.
func finishing(request func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(finishGrace, cancel) })()
		return request(lasting)
	}
}

// method makes a request of one of the library's methods, for callers that need no result.
func method[P, R any](call func(context.Context, *P) (R, error), params P) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := call(ctx, &params)
		return err
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
