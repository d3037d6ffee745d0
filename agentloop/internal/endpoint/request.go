package endpoint

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
)

// maxBodyBytes bounds an answer, or one line of a streamed one. A tool call may arrive whole, in one line.
const maxBodyBytes = 8 << 20

// A Refusal is an error that the server reported. Its status is 200 if it came during a reply.
type Refusal struct {
	Status int
	Body   []byte
}

func (r *Refusal) Error() string { return string(r.Body) }

// Get returns the body of an answer. The error is a [*Refusal], or for [Endpoint.Broken] to explain.
func (e *Endpoint) Get(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	body, err := e.send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, maxBodyBytes))
}

// ErrUnfinished is the error of a stream that ends early.
var ErrUnfinished = errors.New("the reply ended before its final chunk")

// CallOverhead is what a call counts towards the limit of a reply besides its name and arguments.
const CallOverhead = 1024

// Stream posts request as JSON, and passes each line of the answer to read until
// that is done. It has no time limit: reading a long prompt can take many minutes.
func (e *Endpoint) Stream(ctx context.Context, path string, request any, read func(line []byte) (done bool, err error)) error {
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	body, err := e.send(ctx, http.MethodPost, path, encoded)
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxBodyBytes)
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			continue
		}
		if done, err := read(lines.Bytes()); done || err != nil {
			return err
		}
	}
	return cmp.Or(lines.Err(), ErrUnfinished)
}

func (e *Endpoint) newRequest(ctx context.Context, method, path string, body []byte) (*http.Request, error) {
	path, query, _ := strings.Cut(path, "?")
	address := e.URL.JoinPath(path)
	address.RawQuery = query
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.Key != "" {
		request.Header.Set("Authorization", "Bearer "+e.Key)
	}
	return request, nil
}

func (e *Endpoint) send(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := e.newRequest(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	response, err := e.Client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		message, _ := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes)) // The status alone will do.
		return nil, &Refusal{response.StatusCode, message}
	}
	return response.Body, nil
}
