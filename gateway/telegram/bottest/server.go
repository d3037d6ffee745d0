// Package bottest is a stand-in for Telegram's Bot API. It enforces the
// documented limits and, unlike the real one, refuses a field that it does not know.
package bottest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// Token is the only one that a Server accepts.
	Token = "4242:stand-in_SECRET"
	// burst is how many messages a chat may get ahead of the lasting rate. Telegram publishes no figure.
	burst = 10
)

// A Message is one that the bot sent, as it now stands.
type Message struct {
	ID   int   `json:"id"`
	Chat int64 `json:"chat"`
	// Text is all of the message's text, a line a block.
	Text    string     `json:"text"`
	Rich    any        `json:"rich,omitempty"`
	Buttons [][]Button `json:"buttons"`
}

type Button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

// A Call is a request with the right token.
type Call struct {
	Method string            `json:"method"`
	Params map[string]string `json:"params"`
	At     time.Time         `json:"at"`
	Status int               `json:"status"`
}

// A Fault answers the next calls of a method in place of the server.
type Fault struct {
	Method string `json:"method"`
	Times  int    `json:"times"`
	// Status 0 drops the connection.
	Status      int    `json:"status"`
	Description string `json:"description"`
	RetryAfter  int    `json:"retryAfter"`
}

func (f *Fault) Error() string { return f.Description }

// State is all that a Server has seen.
type State struct {
	Messages []Message `json:"messages"`
	Calls    []Call    `json:"calls"`
	// Menus holds the commands of each scope and language, under keys such as "chat:7/fr" and "default/".
	Menus map[string][]string `json:"menus"`
	// Violations are the calls that broke a rule of the API.
	Violations []string `json:"violations"`
	// Unconfirmed counts the updates that Telegram would still deliver.
	Unconfirmed int `json:"unconfirmed"`
}

// A Server is safe for concurrent use.
type Server struct {
	messageGap time.Duration

	mu         sync.Mutex
	state      State
	updates    []map[string]any
	lastUpdate int
	faults     []*Fault
	// changed is closed and replaced when an update or another poll arrives.
	changed   chan struct{}
	lastPoll  int
	paidUntil map[int64]time.Time
	notBefore map[string]time.Time
}

// New returns a server that takes one message a chat every messageGap, which is a second at Telegram.
func New(messageGap time.Duration) *Server {
	return &Server{
		messageGap: messageGap,
		state:      State{Messages: []Message{}, Calls: []Call{}, Menus: map[string][]string{}, Violations: []string{}},
		changed:    make(chan struct{}),
		paidUntil:  map[int64]time.Time{},
		notBefore:  map[string]time.Time{},
	}
}

// State returns a copy.
func (s *Server) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return State{slices.Clone(s.state.Messages), slices.Clone(s.state.Calls), maps.Clone(s.state.Menus), slices.Clone(s.state.Violations), len(s.updates)}
}

// Push queues an update, and numbers it unless it has a number.
func (s *Server) Push(update map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if update["update_id"] == nil {
		s.lastUpdate++
		update["update_id"] = s.lastUpdate
	}
	s.updates = append(s.updates, update)
	s.signalLocked()
}

func (s *Server) signalLocked() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) Fail(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &fault)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	method, ok := strings.CutPrefix(r.URL.Path, "/bot"+Token+"/")
	if !ok {
		reply(w, nil, &Fault{Status: http.StatusUnauthorized, Description: "Unauthorized"})
		return
	}
	_ = r.ParseMultipartForm(1 << 20) // It reads other forms too.
	call := Call{Method: method, Params: map[string]string{}, At: time.Now(), Status: http.StatusOK}
	for name := range r.Form {
		call.Params[name] = r.Form.Get(name)
	}

	s.mu.Lock()
	result, err := s.serveLocked(r, call)
	fault, injected := errors.AsType[*Fault](err)
	if err != nil && !injected {
		s.state.Violations = append(s.state.Violations, method+": "+err.Error())
		fault = &Fault{Status: http.StatusBadRequest, Description: "Bad Request: " + err.Error()}
	}
	if fault != nil {
		if call.Status = fault.Status; fault.RetryAfter > 0 {
			s.notBefore[method] = time.Now().Add(time.Duration(fault.RetryAfter) * time.Second)
		}
	}
	s.state.Calls = append(s.state.Calls, call)
	s.mu.Unlock()
	reply(w, result, fault)
}

func reply(w http.ResponseWriter, result any, fault *Fault) {
	body := map[string]any{"ok": true, "result": result}
	if fault != nil {
		if fault.Status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(fault.Status)
		body = map[string]any{"ok": false, "error_code": fault.Status, "description": fault.Description}
		if fault.RetryAfter > 0 {
			body["parameters"] = map[string]int{"retry_after": fault.RetryAfter}
		}
	}
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) serveLocked(r *http.Request, call Call) (any, error) {
	if call.At.Before(s.notBefore[call.Method]) {
		return nil, errors.New("retry_after was not honoured")
	}
	for _, fault := range s.faults {
		if fault.Method == call.Method && fault.Times > 0 {
			fault.Times--
			return nil, fault
		}
	}
	checked, err := check(call)
	if err != nil {
		return nil, err
	}
	switch call.Method {
	case "getMe":
		return map[string]any{"id": 4242, "is_bot": true, "first_name": "Stand-in", "username": "stand_in_bot"}, nil
	case "getUpdates":
		return s.pollLocked(r, call)
	case "setMyCommands", "deleteMyCommands":
		s.state.Menus[checked.scope+"/"+call.Params["language_code"]] = checked.commands
		maps.DeleteFunc(s.state.Menus, func(_ string, commands []string) bool { return commands == nil })
	case "sendMessage", "sendRichMessage":
		return s.sendLocked(checked.Message)
	case "editMessageText", "editMessageReplyMarkup":
		return s.editLocked(call, checked.Message)
	}
	return true, nil
}

func (s *Server) pollLocked(r *http.Request, call Call) (any, error) {
	offset, _ := strconv.Atoi(call.Params["offset"])
	seconds, _ := strconv.Atoi(call.Params["timeout"])
	s.lastPoll++
	s.signalLocked()
	poll, timeout := s.lastPoll, time.After(time.Duration(seconds)*time.Second)
	for waiting := true; ; {
		if poll != s.lastPoll {
			return nil, &Fault{Status: http.StatusConflict, Description: "Conflict: terminated by other getUpdates request"}
		}
		s.updates = slices.DeleteFunc(s.updates, func(update map[string]any) bool {
			id, _ := strconv.Atoi(fmt.Sprint(update["update_id"]))
			return id < offset
		})
		if len(s.updates) > 0 || !waiting {
			return append([]map[string]any{}, s.updates[:min(len(s.updates), 100)]...), nil
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-timeout:
			waiting = false
		case <-r.Context().Done():
			waiting = false
		}
		s.mu.Lock()
	}
}

func (s *Server) sendLocked(message Message) (any, error) {
	debt := max(time.Until(s.paidUntil[message.Chat]), 0)
	if debt > burst*s.messageGap {
		s.state.Violations = append(s.state.Violations, "too many messages to one chat")
		return nil, &Fault{Status: http.StatusTooManyRequests, Description: "Too Many Requests: retry after 1", RetryAfter: 1}
	}
	s.paidUntil[message.Chat] = time.Now().Add(debt + s.messageGap)
	message.ID = len(s.state.Messages) + 1
	s.state.Messages = append(s.state.Messages, message)
	return message.wire(), nil
}

func (s *Server) editLocked(call Call, edit Message) (any, error) {
	id, _ := strconv.Atoi(call.Params["message_id"])
	if id < 1 || id > len(s.state.Messages) || s.state.Messages[id-1].Chat != edit.Chat {
		return nil, errors.New("message to edit not found")
	}
	old := &s.state.Messages[id-1]
	if edit.ID = id; call.Method == "editMessageReplyMarkup" {
		edit.Text, edit.Rich = old.Text, old.Rich
	}
	if fmt.Sprint(*old) == fmt.Sprint(edit) {
		return nil, &Fault{Status: http.StatusBadRequest, Description: "Bad Request: message is not modified"}
	}
	*old = edit
	return edit.wire(), nil
}

func (m Message) wire() map[string]any {
	return map[string]any{"message_id": m.ID, "date": time.Now().Unix(), "chat": map[string]any{"id": m.Chat, "type": "private"}}
}
