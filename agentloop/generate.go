package agentloop

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/runaway"
	"myai-relay/agentloop/internal/textcall"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
)

const (
	// maxReplyBytes bounds the text and thinking of one message.
	maxReplyBytes = 1 << 20
	// Thinking may take half the window, and no more than maxThinkingTokens.
	maxThinkingTokens, bytesPerThinkingToken = 32768, 4
	// maxRunawayRetries is how often a model that ran away is asked again.
	maxRunawayRetries = 2
)

// Why the host ends a reply before the model does, beside [problem.ModelRepeating] and [problem.EndlessThinking].
var (
	errReplyTooLong = errors.New("reply too long")
	errOverran      = errors.New("the model wrote on after its calls")
)

const runawayHint = "[Your last attempt went round in circles, and was dropped. Say each thing once, and be brief.]"

var errCallMayBeCut = errors.New("nothing was done: the call may be incomplete")

// generate gets one message. If show is set, the conversation shows its progress and its text.
// A model that runs away is stopped and asked again, and its last attempt counts as cut short.
func (t *turn) generate(ctx context.Context, request Request, show bool) (*reply, error) {
	attempt := request
	for retries := 0; ; retries++ {
		r, err := t.generateOnce(ctx, attempt, show)
		r.request = request
		thinkingRanAway := errors.Is(r.stoppedFor, problem.EndlessThinking)
		if !thinkingRanAway && !errors.Is(r.stoppedFor, problem.ModelRepeating) || retries == maxRunawayRetries {
			return r, err
		}
		if show {
			t.conversation.SetPhase(event.PhaseRetrying, problem.From(r.stoppedFor))
		}
		// Without a change to the prompt, a model at temperature zero would only do the same again.
		attempt.Messages = append(slices.Clip(attempt.Messages), prompt.Message{Role: prompt.RoleUser, Text: runawayHint})
		attempt.NoThinking = attempt.NoThinking || thinkingRanAway
	}
}

// A stream takes in one reply as it arrives, and says when to stop it.
type stream struct {
	scanner                  *textcall.Scanner
	text, thinking           strings.Builder
	textLoops, thinkingLoops runaway.Detector
	request                  Request
	show                     func(event.StreamKind, string)
	received                 int
	stoppedFor               error
}

func newStream(request Request, tools textcall.Tools, show func(event.StreamKind, string)) *stream {
	s := &stream{request: request, show: show, thinkingLoops: runaway.Detector{Thinking: true}}
	s.scanner = textcall.NewScanner(tools, s.say, s.think)
	return s
}

func (s *stream) say(piece string) {
	s.text.WriteString(piece)
	s.show(event.StreamText, piece)
}

func (s *stream) think(piece string) {
	s.thinking.WriteString(piece)
	s.show(event.StreamThinking, piece)
	budget := min(s.request.Window/2, maxThinkingTokens) * bytesPerThinkingToken
	if s.thinkingLoops.Loops(piece, false) || budget > 0 && s.thinking.Len() > budget {
		s.stoppedFor = problem.EndlessThinking
	}
}

func (s *stream) write(kind event.StreamKind, piece string) {
	switch s.received += len(piece); {
	case s.received > maxReplyBytes:
		s.stoppedFor = errReplyTooLong
	case kind == event.StreamThinking:
		s.think(piece)
	default:
		thought := s.thinking.Len()
		if s.scanner.Write(piece); s.thinking.Len() > thought {
			return
		}
		if s.scanner.Overran() {
			s.stoppedFor = errOverran
		} else if s.textLoops.Loops(piece, s.scanner.InLiteral() || s.request.Prefill != "" || s.request.Format != nil) {
			s.stoppedFor = problem.ModelRepeating
		}
	}
}

func (t *turn) generateOnce(ctx context.Context, request Request, show bool) (*reply, error) {
	ticket := t.loop.traffic.join(t.conversation, show)
	defer t.loop.traffic.leave(ticket)
	requestCtx, cancel := context.WithCancel(ctx)
	defer cancel()

	s := newStream(request, t.tools, func(kind event.StreamKind, piece string) {
		if show {
			t.conversation.Stream(kind, piece)
		}
	})
	var began time.Time
	result, err := t.loop.backend.Chat(requestCtx, request, func(kind event.StreamKind, piece string) {
		if piece == "" || s.stoppedFor != nil {
			return
		}
		if s.received == 0 {
			if began = time.Now(); show {
				t.loop.traffic.replyBegan(ticket)
			}
		}
		if s.write(kind, piece); s.stoppedFor != nil {
			cancel()
		}
	})
	stoppedFor := s.stoppedFor
	if ctx.Err() != nil {
		stoppedFor = nil
	} else if stoppedFor != nil {
		result, err = Reply{Usage: result.Usage, OutOfTokens: !errors.Is(stoppedFor, errOverran)}, nil
	}

	message := &event.Assistant{Model: request.Model, Saw: t.log.LastSeq(), Usage: result.Usage, Cut: cutFor(ctx, result, err)}
	written := s.scanner.Close(message.Cut != "" || stoppedFor != nil)
	message.Text, message.Thinking = s.text.String(), s.thinking.String()
	if message.Thinking == "" {
		message.Thinking, message.Text = textcall.CutThinking(message.Text)
	}
	message.Usage.Window = request.Window
	if message.Usage.OutputMillis == 0 && s.received > 0 {
		message.Usage.OutputMillis = time.Since(began).Milliseconds()
	}
	r := &reply{Assistant: message, request: request, stoppedFor: stoppedFor}
	if err == nil {
		t.addCalls(r, result.Calls, written)
		r.hasUnrunCall = len(r.Calls) == 0 && textcall.HoldsCall(r.Text, t.tools)
	}
	return r, err
}

func cutFor(ctx context.Context, result Reply, err error) event.Cut {
	switch {
	case err != nil && ctx.Err() != nil:
		return event.CutStopped
	case err != nil:
		return event.CutError
	case result.OutOfTokens:
		return event.CutLength
	}
	return ""
}

// addCalls repairs the calls that the server parsed or, if it found none, those that the model wrote as text.
func (t *turn) addCalls(r *reply, parsed []event.Call, written []textcall.Call) {
	if len(written) > 0 {
		r.Text = strings.TrimRight(r.Text, " \t\r\n")
	}
	if len(parsed) > 0 {
		written = nil
	}
	for _, call := range parsed {
		written = append(written, textcall.Call{Name: call.Name, Args: call.Args})
	}
	hasProse := r.Text != ""
	made := callSet{}
	for _, found := range written {
		name, args, err := t.tools.Repair(found.Name, found.Args)
		call := event.Call{ID: "call_" + rand.Text(), Name: name, Args: args, Guessed: found.Guessed}
		if err == nil {
			call = call.Unwrapped()
		}
		changes := !isReadOnly(t.log.Offered(), call)
		if !made.add(call, changes) {
			continue
		}
		r.Calls = append(r.Calls, call)
		// Whoever is asked about a guessed call needs to see the words around it, and it may be part of the answer.
		if changes && hasProse && !strings.Contains(r.Text, strings.TrimSpace(found.Markup)) {
			r.Text += "\n" + strings.TrimSpace(found.Markup)
		}
		if err == nil && changes && r.Cut == event.CutLength {
			err = errCallMayBeCut
		}
		if err == nil {
			continue
		}
		output := Sentence(err)
		if r.Cut == event.CutLength {
			output += " Your reply ran out of room: work in smaller pieces."
		}
		r.rejected = append(r.rejected, &event.ToolResult{Call: call.ID, Outcome: event.Outcome{Status: event.StatusError, Output: output}})
	}
}

// A callSet holds the calls of one reply, and for each whether it edits a file.
type callSet map[[2]string]bool

// add reports whether a call is to run. The same call runs once, but a read or a command may come again after a new edit.
func (set callSet) add(call event.Call, changes bool) bool {
	key := [2]string{call.Name, string(call.Args)}
	if _, repeated := set[key]; repeated {
		return false
	}
	edits := changes && isEdit(call)
	if edits {
		maps.DeleteFunc(set, func(_ [2]string, edited bool) bool { return !edited })
	}
	set[key] = edits
	return true
}

func isEdit(call event.Call) bool { return call.Name == "edit_file" || call.Name == "write_file" }
