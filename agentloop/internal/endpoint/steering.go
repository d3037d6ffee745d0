package endpoint

import (
	"errors"
	"net/http"
	"strings"
	"sync"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
)

// Controls is a set of the parts of a request that steer a model, and that some servers reject.
type Controls uint8

const (
	// Effort is the level of thinking, by name.
	Effort Controls = 1 << iota
	Prefill
	Format
)

// Has reports whether a control is in the set.
func (c Controls) Has(control Controls) bool { return c&control != 0 }

// smallestFirst lists every set, so that no more is given up than a server demands.
var smallestFirst = []Controls{0, Effort, Prefill, Format, Effort | Prefill, Effort | Format, Prefill | Format, Effort | Prefill | Format}

// controlPhrases tell a server that rejects a control with status 500 from one that has crashed.
var controlPhrases = []string{"schema", "grammar", "format", "prefill", "assistant", "continue_final_message", "reasoning", "think"}

// Steering remembers which controls each model's server has rejected. The zero value is ready, and safe for concurrent use.
type Steering struct {
	mu       sync.Mutex
	rejected map[string]Controls
}

// Chat calls send with the controls that the request uses, and again with fewer for as long as the server rejects it.
// It keeps the prefill out of the text, because some servers repeat it. Its error is one that send returned.
func (s *Steering) Chat(request agentloop.Request, emit func(event.StreamKind, string), send func(Controls, func(event.StreamKind, string)) error) error {
	s.mu.Lock()
	wanted := controlsOf(request) &^ s.rejected[request.Model]
	s.mu.Unlock()
	var err error
	for _, dropped := range smallestFirst {
		if dropped&^wanted != 0 {
			continue
		}
		filter := echoFilter{prefill: request.Prefill, emit: emit}
		err = send(wanted&^dropped, filter.write)
		filter.flush()
		if mayRejectControl(err) {
			continue
		}
		if _, refused := errors.AsType[*Refusal](err); dropped != 0 && (err == nil || !refused && filter.began) {
			s.remember(request.Model, dropped)
		}
		break
	}
	return err
}

func (s *Steering) remember(model string, rejected Controls) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rejected == nil {
		s.rejected = map[string]Controls{}
	}
	s.rejected[model] |= rejected
}

func controlsOf(request agentloop.Request) (controls Controls) {
	if request.NoThinking {
		controls |= Effort
	}
	if request.Prefill != "" {
		controls |= Prefill
	}
	if len(request.Format) > 0 {
		controls |= Format
	}
	return controls
}

func mayRejectControl(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || mentions(refusal.Error(), overflowPhrases) {
		return false
	}
	switch refusal.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusNotImplemented:
		return true
	}
	return refusal.Status == http.StatusInternalServerError && mentions(refusal.Error(), controlPhrases)
}

// An echoFilter drops the prefill from the start of a reply's text.
type echoFilter struct {
	// prefill is empty once the start has passed.
	prefill string
	emit    func(event.StreamKind, string)
	held    string
	began   bool
}

func (f *echoFilter) write(kind event.StreamKind, piece string) {
	f.began = true
	if kind != event.StreamText || f.prefill == "" {
		f.emit(kind, piece)
		return
	}
	var echoed bool
	if f.held, echoed = strings.CutPrefix(f.held+piece, f.prefill); echoed || !strings.HasPrefix(f.prefill, f.held) {
		f.flush()
	}
}

func (f *echoFilter) flush() {
	if f.held != "" {
		f.emit(event.StreamText, f.held)
	}
	f.prefill, f.held = "", ""
}
