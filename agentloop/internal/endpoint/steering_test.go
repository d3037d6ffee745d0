package endpoint

import (
	"slices"
	"strings"
	"testing"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
)

type emitter = func(event.StreamKind, string)

func TestRejectedControlsAreDroppedAndRemembered(t *testing.T) {
	request := agentloop.Request{Model: "m", Prefill: "{", Format: []byte("{}")}
	for _, rejected := range smallestFirst {
		var steering Steering
		var sent []Controls
		send := func(controls Controls, _ emitter) error {
			if sent = append(sent, controls); controls.Has(rejected) {
				return &Refusal{400, []byte("no")}
			}
			return nil
		}
		first := steering.Chat(request, agentloop.ThinkingOff, nil, send)
		sent = nil
		if err := steering.Chat(request, agentloop.ThinkingOff, nil, send); first != nil || err != nil || !slices.Equal(sent, []Controls{allControls &^ rejected}) {
			t.Errorf("a server that rejects %04b was then sent %04b: %v, %v", rejected, sent, first, err)
		}
	}
}

func TestOtherFailuresCostNoControl(t *testing.T) {
	request := agentloop.Request{Model: "m", Format: []byte("{}")}
	for refusal, requests := range map[*Refusal]int{
		{500, []byte("the runner has crashed")}:    1,
		{400, []byte("exceed_context_size_error")}: 1,
		{200, []byte("bad format")}:                1,
		{400, []byte("bad picture")}:               2,
	} {
		var steering Steering
		sent := 0
		err := steering.Chat(request, "", nil, func(Controls, emitter) error { sent++; return refusal })
		if err == nil || sent != requests || len(steering.rejected) != 0 {
			t.Errorf("%v: %d requests, %v, remembered %v", refusal, sent, err, steering.rejected)
		}
	}
}

func TestThePrefillIsNeverEmitted(t *testing.T) {
	for pieces, want := range map[string]string{"Sure|: |yes": "yes", "Sure: yes|!": "yes!", "yes|Sure: ": "yesSure: ", "Su|gar": "Sugar", "Su": "Su"} {
		got := ""
		_ = new(Steering).Chat(agentloop.Request{Prefill: "Sure: "}, "", func(_ event.StreamKind, piece string) { got += piece }, func(_ Controls, emit emitter) error {
			for piece := range strings.SplitSeq(pieces, "|") {
				emit(event.StreamText, piece)
			}
			return nil
		})
		if got != want {
			t.Errorf("%q gave %q, want %q", pieces, got, want)
		}
	}
}
