package main

import (
	"cmp"
	"os"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/ollama"
	"myai-relay/agentloop/openai"
)

// newBackend returns the model server that the settings name. It does no I/O.
func newBackend(state stateDir, c config) (agentloop.Backend, error) {
	if c.OpenAI != "" {
		return openai.New(openai.Config{URL: c.OpenAI, Key: cmp.Or(c.OpenAIKey, os.Getenv("MYAI_OPENAI_KEY")), Window: c.Window})
	}
	return ollama.New(ollama.Config{URL: c.Ollama, Window: c.Window, WindowFile: state.path("windows.json"), KeepAlive: c.KeepAlive.Duration})
}

func newLoop(backend agentloop.Backend, c config) *agentloop.Loop {
	return agentloop.New(backend, agentloop.Options{
		Model: c.Model, StepLimit: c.StepLimit, Models: c.Models,
		Debaters: map[event.Side]string{event.SideFor: c.Debate.For, event.SideAgainst: c.Debate.Against},
	})
}
