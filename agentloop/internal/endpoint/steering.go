package endpoint

import (
	"errors"
	"math/bits"
	"net/http"
	"slices"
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
	// TemplateArguments are values for the model's chat template.
	TemplateArguments
	Prefill
	Format
	allControls = Effort | TemplateArguments | Prefill | Format
)

// Has reports whether a control is in the set.
func (c Controls) Has(control Controls) bool { return c&control != 0 }

// smallestFirst lists every set, so that no more is given up than a server demands.
var smallestFirst = func() (sets []Controls) {
	for set := range allControls + 1 {
		sets = append(sets, set)
	}
	slices.SortStableFunc(sets, func(a, b Controls) int { return bits.OnesCount8(uint8(a)) - bits.OnesCount8(uint8(b)) })
	return sets
}()

// controlPhrases tell a server that rejects a control with status 500 from one that has crashed.
var controlPhrases = []string{"schema", "grammar", "format", "prefill", "assistant", "continue_final_message", "reasoning", "think"}

// Steering remembers which controls each model's server has rejected. The zero value is ready, and safe for concurrent use.
type Steering struct {
	mu       sync.Mutex
	rejected map[steered]Controls
}

// steered includes the level of thinking, because a server may take one level and reject another.
type steered struct {
	model    string
	thinking agentloop.ThinkingLevel
}

// Chat calls send with the controls that the request uses, and again with fewer for as long as the server rejects it.
// It keeps the prefill out of the text, because some servers repeat it. Its error is one that send returned.
func (s *Steering) Chat(request agentloop.Request, thinking agentloop.ThinkingLevel, emit func(event.StreamKind, string), send func(Controls, func(event.StreamKind, string)) error) error {
	key := steered{request.Model, thinking}
	s.mu.Lock()
	wanted := controlsOf(request, thinking) &^ s.rejected[key]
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
			s.remember(key, dropped)
		}
		break
	}
	return err
}

func (s *Steering) remember(key steered, rejected Controls) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rejected == nil {
		s.rejected = map[steered]Controls{}
	}
	s.rejected[key] |= rejected
}

func controlsOf(request agentloop.Request, thinking agentloop.ThinkingLevel) (controls Controls) {
	if thinking != "" {
		controls |= Effort | TemplateArguments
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
	if !ok || mentions(refusal.Error(), overflowPhrases) || LacksMemory(refusal.Error()) {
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
