package relay

import (
	"encoding/json"
	"io"
	"time"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/problem"
	"myai-relay/agentloop/prompt"
	"myai-relay/relay/passthrough"
	"myai-relay/relay/protocol"
)

// maxFillTokens is a few lines, which is as much as anyone reads before the next keystroke.
const maxFillTokens = 128

// streamWork serves each kind of stream, once its request's body is whole.
var streamWork = map[protocol.StreamPurpose]func(*directStream, []byte) error{
	protocol.StreamHTTP: (*directStream).forward,
	protocol.StreamChat: (*directStream).chat,
	protocol.StreamFill: (*directStream).fill,
}

func (d *directStream) forward(body []byte) error {
	direct, asked := d.server.loop.Direct(), *d.open.HTTP
	request, err := passthrough.Prepare(d.ctx, direct, asked, body, d.server.hasBusyTurn())
	if err != nil {
		return err
	}
	if request.Runs {
		defer d.countUse(request.Model)()
	}
	if request.Runs && request.Disturbs {
		d.warnTurns(request.Model)
	}
	response, err := direct.Forward(d.ctx, asked.Method, asked.Path, request.Header, request.Body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	d.setHead(passthrough.Head(response))
	if _, err := io.Copy(d, response.Body); err != nil {
		return problem.ServerIncomplete.With("The model server", d.server.loop.Server(), err)
	}
	return nil
}

func (d *directStream) chat(body []byte) error {
	var request protocol.ChatRequest
	if err := json.Unmarshal(body, &request); err != nil || request.Model == "" || len(request.Messages) == 0 {
		return protocol.ErrBadRequest.With("a chat stream needs a model and messages")
	}
	serving, err := passthrough.InspectLocal(d.ctx, d.server.loop.Direct(), request.Model)
	if err != nil {
		return err
	}
	defer d.countUse(request.Model)()
	if serving.Displaces {
		d.warnTurns(request.Model)
	}

	messages := make([]prompt.Message, len(request.Messages))
	for i, m := range request.Messages {
		messages[i] = prompt.Message{Role: prompt.Role(m.Role), Text: m.Text, Images: m.Images, Calls: m.Calls}
		if m.Answers != nil {
			messages[i].Answers = *m.Answers
		}
	}
	// A write fails only once d.ctx has ended, which ends the request too.
	lines := json.NewEncoder(d)
	calls, err := d.server.loop.Ask(d.ctx, request.Model, messages, request.Tools, func(kind event.StreamKind, text string) {
		if text != "" && kind == event.StreamThinking {
			_ = lines.Encode(protocol.ChatPiece{Thinking: text})
		} else if text != "" {
			_ = lines.Encode(protocol.ChatPiece{Text: text})
		}
	})
	for _, call := range calls {
		_ = lines.Encode(protocol.ChatPiece{Call: &call})
	}
	return err
}

func (d *directStream) fill(body []byte) error {
	var request protocol.FillRequest
	if err := json.Unmarshal(body, &request); err != nil || request.Model == "" {
		return protocol.ErrBadRequest.With("a fill stream needs a model, a prefix and a suffix")
	}
	defer d.countUse(request.Model)()
	gap := agentloop.Gap{Model: request.Model, Prefix: request.Prefix, Suffix: request.Suffix, MaxTokens: maxFillTokens}
	return d.server.loop.Direct().Fill(d.ctx, gap, func(text string) { _, _ = io.WriteString(d, text) })
}

func (s *Server) hasBusyTurn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.busyTurns > 0
}

// countUse adds the stream to its device's use. The caller calls finished when the model is done.
func (d *directStream) countUse(model string) (finished func()) {
	update := func(change func(*protocol.StreamUse)) {
		d.server.mu.Lock()
		defer d.server.mu.Unlock()
		use := d.server.streamUse[d.key.device]
		change(&use)
		use.LastAt = time.Now().UnixMilli()
		d.server.streamUse[d.key.device] = use
	}
	began := time.Now()
	update(func(use *protocol.StreamUse) {
		if d.open.Kind == protocol.StreamFill {
			use.Completions++
		} else {
			use.Requests++
		}
		use.Running++
		use.LastModel = oneLine(model, protocol.MaxNameBytes)
	})
	return func() {
		update(func(use *protocol.StreamUse) {
			use.Running--
			use.Millis += time.Since(began).Milliseconds()
		})
	}
}

// warnTurns tells each running turn, once, of a request that may cost the turn its loaded model.
func (d *directStream) warnTurns(model string) {
	s := d.server
	var disturbed []*turn
	s.mu.Lock()
	for _, c := range s.conversations {
		if t := c.turn; t != nil && t.busy && !t.warned {
			t.warned = true
			disturbed = append(disturbed, t)
		}
	}
	s.mu.Unlock()

	for _, t := range disturbed {
		notice := event.NewNotice(protocol.ModelDisturbed.With(d.deviceName, oneLine(model, protocol.MaxNameBytes)))
		t.writing.Lock()
		if !t.hasEnded() && !t.deleted {
			_ = t.commit(change{payloads: []event.Payload{notice}}) // The turn's own next write reports a full disk.
		}
		t.writing.Unlock()
	}
}
