package passthrough

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/ollama/ollama/api"

	"myai-relay/agentloop"
	"myai-relay/relay/protocol"
)

// runnerOptions are those of Ollama's options that make it load a model again when they change.
var runnerOptions = []string{"num_ctx", "num_batch", "num_gpu", "main_gpu", "use_mmap", "num_thread", "draft_num_predict"}

// An Inspector tells how a model is served. [agentloop.Direct] is one.
type Inspector interface {
	Inspect(ctx context.Context, model string) (agentloop.Serving, error)
}

// A Request is ready for the model server.
type Request struct {
	Header http.Header
	Body   []byte
	// Runs marks a request that puts a model to work. Model may be empty even so, for a server that has only one.
	Runs  bool
	Model string
	// Disturbs marks a request after which the server may have to load the host's model again.
	Disturbs bool
}

// Prepare checks a request, and fits it to the way in which the host has its model loaded.
// While a turn is running, the host's way prevails over the request's own.
func Prepare(ctx context.Context, server Inspector, request protocol.HTTPRequest, text []byte, turnRunning bool) (Request, error) {
	route, inPath, err := findRoute(request)
	if err != nil {
		return Request{}, err
	}
	prepared := Request{Header: passedHeaders(request.Headers), Runs: route.runs}
	if request.Method != http.MethodPost {
		_, err := InspectLocal(ctx, server, inPath)
		return prepared, err
	}

	body, err := parseObject(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if err != nil {
		return Request{}, protocol.ErrBodyInvalid.With(err)
	}
	if err := checkNetwork(body); err != nil {
		return Request{}, err
	}
	var serving agentloop.Serving
	// "name" is the older key of /api/show.
	for _, key := range []string{"name", "model"} {
		if prepared.Model = ""; body.has(key) && json.Unmarshal(body.get(key), &prepared.Model) != nil {
			return Request{}, protocol.ErrBodyInvalid.With(key + " is not a string")
		}
		if serving, err = InspectLocal(ctx, server, prepared.Model); err != nil {
			return Request{}, err
		}
	}

	if route.loadOptions && unloads(body) {
		return Request{}, protocol.ErrUnloadRefused
	}
	// How long a model holds the host's memory is for the host's owner to say.
	if body.remove("keep_alive"); route.loadOptions && serving.KeepAlive != nil {
		body.set("keep_alive", serving.KeepAlive)
	}
	reloads := serving.Window > 0
	if route.loadOptions && serving.Window > 0 {
		if reloads, err = matchLoading(&body, serving.Window, turnRunning); err != nil {
			return Request{}, protocol.ErrBodyInvalid.With("options: " + err.Error())
		}
	}
	prepared.Body, prepared.Disturbs = body.encode(), reloads || serving.Displaces
	return prepared, nil
}

// InspectLocal refuses a cloud model.
func InspectLocal(ctx context.Context, server Inspector, model string) (agentloop.Serving, error) {
	if model == "" {
		return agentloop.Serving{}, nil
	}
	serving, err := server.Inspect(ctx, model)
	if serving.Cloud {
		return serving, protocol.ErrCloudModel.With(short(model))
	}
	return serving, err
}

// unloads recognises what "ollama stop" sends. Without its keep_alive, that request would load the model.
func unloads(body object) bool {
	var keepAlive api.Duration
	isZero := body.has("keep_alive") && json.Unmarshal(body.get("keep_alive"), &keepAlive) == nil && keepAlive.Duration == 0
	return isZero && !body.has("prompt") && !body.has("messages")
}

// matchLoading gives a request the window and the shift of the host's own requests. Unless it is forced,
// it leaves alone a request that has other wishes, and reports that this one reloads the model.
func matchLoading(body *object, window int, forced bool) (reloads bool, err error) {
	options, err := body.object("options")
	if err != nil {
		return false, err
	}
	ours := strconv.Itoa(window)
	asked, _ := strconv.ParseFloat(string(options.get("num_ctx")), 64) // Zero stands for no wish.
	differs := string(body.get("shift")) == "true" || body.has("runner")
	for _, key := range runnerOptions {
		differs = differs || options.has(key) && (key != "num_ctx" || asked != float64(window))
		options.remove(key)
	}
	if differs && !forced {
		return true, nil
	}
	options.set("num_ctx", []byte(ours))
	body.set("options", options.encode())
	body.set("shift", []byte("false"))
	body.remove("runner")
	if asked > float64(window) {
		// The program counts on more room than it gets. An error is better than a prompt that is cut unseen.
		body.set("truncate", []byte("false"))
	}
	return false, nil
}
