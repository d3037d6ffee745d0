// Package ntfytest stands in for an ntfy server in tests that run on a fake clock.
package ntfytest

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Unreachable is the status of a server that cannot be reached.
const Unreachable = -1

// A Post is a message that the server took.
type Post struct {
	At        time.Time
	URL, Text string
}

// A Server is an [http.RoundTripper]. The zero value takes every message.
type Server struct {
	mu       sync.Mutex
	refusal  int
	posts    []Post
	requests int
}

// Refuse makes the server answer with status, or take messages again if it is 0.
func (s *Server) Refuse(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = status
}

// Posts returns the messages taken, oldest first.
func (s *Server) Posts() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

// Requests counts the messages offered, taken or not.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	if s.refusal == Unreachable {
		return nil, errors.New("network is unreachable")
	}
	if s.refusal != 0 {
		return &http.Response{StatusCode: s.refusal, Body: http.NoBody}, nil
	}
	text, err := io.ReadAll(request.Body)
	s.posts = append(s.posts, Post{time.Now(), request.URL.String(), string(text)})
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, err
}
