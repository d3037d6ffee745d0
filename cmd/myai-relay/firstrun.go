package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"myai-relay/agentloop"
	"myai-relay/agentloop/ollama"
)

// modelListTimeout keeps a hung model server from holding up the QR code.
const modelListTimeout = 3 * time.Second

// announceModel tells the user which model is in use. If none is suitable it
// suggests one and, on a terminal, offers to download it.
func (h *host) announceModel(ctx context.Context) {
	var answers io.Reader
	if h.screen.isTerminal && isTerminal(os.Stdin) {
		answers = os.Stdin
	}
	setup := modelSetup{h.backend, h.loop, h.screen, answers}
	if err := setup.run(ctx, h.settings.Model); err != nil && ctx.Err() == nil {
		h.screen.say("Warning: %s", agentloop.Sentence(err))
	}
}

type modelSetup struct {
	backend agentloop.Backend
	loop    *agentloop.Loop
	screen  *screen
	// answers is nil if nobody is there to ask.
	answers io.Reader
}

// run starts from the model that the settings name, if they name one.
func (s modelSetup) run(ctx context.Context, configured string) error {
	check, cancel := context.WithTimeout(ctx, modelListTimeout)
	defer cancel()
	model, _, err := s.loop.Describe(check, "")
	if err == nil {
		s.screen.say("Model: %s, on %s.", model.Name, s.loop.Server())
	}
	server, canPull := s.backend.(*ollama.Backend)
	var wanted, why string
	switch {
	case !canPull:
		return err
	case errors.Is(err, agentloop.ErrNoModel) && configured != "":
		wanted, why = configured, fmt.Sprintf("The model %s is not installed.", configured)
	case errors.Is(err, agentloop.ErrNoModel), err == nil && !model.Tools && configured == "":
		var reason string
		wanted, reason = suggestion(ctx, s.loop.Server())
		why = fmt.Sprintf("No local model can call tools. %s can, and %s.", wanted, reason)
	default:
		return err
	}

	s.screen.say("%s", why)
	if !s.confirm(ctx, fmt.Sprintf("Download %s now? It may take several GB. [Y/n] ", printable(wanted))) {
		s.screen.say("To get it, run `ollama pull %s`. The host need not restart.", wanted)
		return nil
	}
	if err := server.Pull(ctx, wanted, func(done, total int64) { s.screen.progress(wanted, done, total) }); err != nil {
		return err
	}
	s.screen.say("Model: %s, on %s.", wanted, s.loop.Server())
	return nil
}

func (s modelSetup) confirm(ctx context.Context, question string) bool {
	if s.answers == nil {
		return false
	}
	s.screen.print(question)
	agreed := make(chan bool, 1)
	go func() {
		line, err := bufio.NewReader(s.answers).ReadString('\n')
		agreed <- err == nil && slices.Contains([]string{"", "y", "yes", "o", "oui"}, strings.ToLower(strings.TrimSpace(line)))
	}()
	select {
	case yes := <-agreed:
		return yes
	case <-ctx.Done():
		return false
	}
}
