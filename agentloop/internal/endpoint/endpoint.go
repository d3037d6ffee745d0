// Package endpoint holds what the back ends share: a model server's address, and the wording of its failures.
package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"myai-relay/agentloop"
	"myai-relay/agentloop/problem"
)

const (
	// QueryTimeout bounds requests that need no work from a model. Those that do have no limit.
	QueryTimeout = 15 * time.Second
	// maxIdleConnections lets many conversations each keep their connection between steps.
	maxIdleConnections = 128
	// maxMessageLength bounds how much of a server's own words an error quotes.
	maxMessageLength = 300
)

// An Endpoint is a model server.
type Endpoint struct {
	// URL may hold credentials. String does not.
	URL    *url.URL
	Client *http.Client
	// Key, if set, is sent as a bearer token.
	Key string
	// name is what errors call the server, and unreachable what they say when it is down.
	name        string
	unreachable problem.Kind1
}

// New checks an address. One without a scheme is taken for HTTP, on defaultPort if it names none.
func New(address, defaultPort, name string, unreachable problem.Kind1) (*Endpoint, error) {
	address = strings.TrimSpace(address)
	bare := !strings.Contains(address, "://")
	if bare {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, fmt.Errorf("the model server's address is not valid: write it as http://127.0.0.1:%s", defaultPort)
	}
	if bare && parsed.Port() == "" {
		parsed.Host = net.JoinHostPort(parsed.Hostname(), defaultPort)
	}
	// A server listens on 0.0.0.0, but Windows cannot dial that.
	if net.ParseIP(parsed.Hostname()).IsUnspecified() {
		parsed.Host = strings.TrimSuffix(net.JoinHostPort("127.0.0.1", parsed.Port()), ":")
	}
	parsed.Path, parsed.RawQuery, parsed.Fragment = strings.TrimRight(parsed.Path, "/"), "", ""
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = maxIdleConnections, maxIdleConnections
	return &Endpoint{URL: parsed, Client: &http.Client{Transport: transport}, name: name, unreachable: unreachable}, nil
}

func (e *Endpoint) String() string {
	public := *e.URL
	public.User = nil
	return public.String()
}

// Passing returns an error after which the loop tries again.
func Passing(cause *problem.Problem) error {
	return agentloop.Error{Kind: agentloop.ErrPassing, Problem: cause}
}

// Overflow returns the error for a prompt that does not fit.
func Overflow() error {
	return agentloop.Error{Kind: agentloop.ErrOverflow, Problem: problem.PromptOverflow}
}

// Broken explains a request that got no answer, or only part of one.
func (e *Endpoint) Broken(err error) error {
	var dial *net.OpError
	var request *url.Error
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.As(err, &dial) && dial.Op == "dial":
		return Passing(e.unreachable.With(e))
	case errors.Is(err, context.DeadlineExceeded):
		return problem.ServerSilent.With(e.name, e)
	case errors.As(err, &request):
		err = request.Err // The rest repeats the URL, user name included.
	}
	return Passing(problem.ServerIncomplete.With(e.name, e, quote(err.Error())))
}

// overflowPhrases are how Ollama, llama.cpp, vLLM and LM Studio say that a prompt is too long.
var overflowPhrases = []string{
	"exceeds the available context", "longer than the context length", "exceeds the context length", "exceed_context_size",
	"maximum context length", "context_length_exceeded", "trying to keep the first", "context size has been exceeded",
	"cannot truncate prompt with n_keep",
}

// Refused explains an error that the server reported. The status is 200 if that came during a reply.
func (e *Endpoint) Refused(status int, message string) error {
	lower := strings.ToLower(message)
	if message = quote(message); message == "" {
		message = http.StatusText(status)
	}
	switch {
	case mentions(lower, overflowPhrases):
		return Overflow()
	case LacksMemory(lower):
		return problem.ServerMemory.With(e.name, message)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return problem.ServerDenied.With(e.name, e, http.StatusText(status))
	case status == http.StatusServiceUnavailable && strings.HasPrefix(lower, "loading model"): // llama.cpp
		return agentloop.Error{Kind: agentloop.ErrLoading, Problem: problem.ServerLoading.With(e.name)}
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return Passing(problem.ServerBusy.With(e.name, message))
	case status == http.StatusOK || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return Passing(problem.ServerFailed.With(e.name, message))
	}
	refusal := problem.ServerRefused.With(e.name, e, message)
	if status == http.StatusNotFound {
		return agentloop.Error{Kind: ErrNoRoute, Problem: refusal}
	}
	return refusal
}

// ErrNoRoute marks a part of the API that the server lacks. Some gateways offer only chat.
var ErrNoRoute = errors.New("no such route")

// memoryPhrases are how Ollama and llama.cpp say that memory ran out, with CUDA, ROCm, Vulkan or Metal.
var memoryPhrases = []string{
	"more system memory", "out of memory", "out of device memory", "out_of_device_memory", "outofmemory", "outofdevicememory",
	"not enough memory", "insufficient memory", "malloc failed", "allocation failed", "failed to allocate", "failed to reserve graph",
}

// LacksMemory reports whether a server's message says that a model does not fit in memory.
func LacksMemory(message string) bool { return mentions(message, memoryPhrases) }

func mentions(message string, phrases []string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// quote makes a server's words fit inside a sentence.
func quote(message string) string {
	if len(message) > maxMessageLength {
		message = strings.ToValidUTF8(message[:maxMessageLength], "") + "…"
	}
	return strings.TrimSuffix(strings.Join(strings.Fields(message), " "), ".")
}
