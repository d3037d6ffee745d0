// Package passthrough decides what other programs may ask of the host's model server. It does no I/O of its own.
//
// A request passes only if its path is on a list, and its body keeps the prompt on the machine,
// names nothing for the server to fetch, and leaves the loading of models to the host.
package passthrough

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"myai-relay/relay/protocol"
)

// A route is a kind of request that is carried.
type route struct {
	// runs marks a request that loads the model that it names.
	runs bool
	// loadOptions marks Ollama's own API for text, in which a request says how its model is to be loaded.
	loadOptions bool
}

// routes leaves out all that changes the server, or tells of other users' prompts.
var routes = map[string]route{
	// Ollama
	"HEAD /": {}, "GET /": {},
	"HEAD /api/version": {}, "GET /api/version": {},
	"HEAD /api/tags": {}, "GET /api/tags": {},
	"GET /api/ps":          {},
	"POST /api/show":       {},
	"POST /api/chat":       {runs: true, loadOptions: true},
	"POST /api/generate":   {runs: true, loadOptions: true},
	"POST /api/embed":      {runs: true},
	"POST /api/embeddings": {runs: true},
	// OpenAI
	"GET /v1/models":            {},
	"POST /v1/chat/completions": {runs: true},
	"POST /v1/completions":      {runs: true},
	"POST /v1/embeddings":       {runs: true},
	"POST /v1/responses":        {runs: true},
	// Anthropic
	"POST /v1/messages":              {runs: true},
	"POST /v1/messages/count_tokens": {runs: true},
	// llama.cpp
	"GET /health":  {},
	"GET /props":   {},
	"POST /infill": {runs: true},
}

// oneModel is the only carried path with a variable part. No slash and no escape can lead from it to another.
var oneModel = regexp.MustCompile(`^/v1/models/(\w[\w.:-]*)$`)

// Only these cross. A program's own key stays on its machine, and the host adds the server's.
var (
	requestHeaders  = []string{"Accept", "Anthropic-Beta", "Anthropic-Version", "Openai-Beta"}
	responseHeaders = []string{"Cache-Control", "Content-Type", "Retry-After"}
)

// CheckRoute refuses a request whose method and path are not carried.
func CheckRoute(request protocol.HTTPRequest) error {
	_, _, err := findRoute(request)
	return err
}

// findRoute also returns the model that the path names, if any.
func findRoute(request protocol.HTTPRequest) (found route, model string, err error) {
	if named := oneModel.FindStringSubmatch(request.Path); named != nil && request.Method == http.MethodGet {
		return route{}, named[1], nil
	}
	line := request.Method + " " + request.Path
	found, carried := routes[line]
	if !carried {
		return route{}, "", protocol.ErrPathNotCarried.With(short(line))
	}
	return found, "", nil
}

func passedHeaders(headers map[string]string) http.Header {
	passed := http.Header{}
	for _, name := range requestHeaders {
		if value := headers[strings.ToLower(name)]; value != "" {
			passed.Set(name, value)
		}
	}
	return passed
}

// Head returns what a program is told of the head of the server's answer.
func Head(response *http.Response) *protocol.HTTPHead {
	head := &protocol.HTTPHead{Status: response.StatusCode, Headers: map[string]string{}}
	for _, name := range responseHeaders {
		if value := response.Header.Get(name); value != "" {
			head.Headers[strings.ToLower(name)] = value
		}
	}
	return head
}

// short bounds what an error quotes of a request.
func short(text string) string { return fmt.Sprintf("%.100s", text) }
