package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"

	"myai-relay/agentloop"
	"myai-relay/agentloop/event"
	"myai-relay/agentloop/ollama"
	"myai-relay/agentloop/openai"
)

// newBackend returns the model server that the settings name. It does no I/O.
func newBackend(state stateDir, c config) (agentloop.Backend, error) {
	sampling := agentloop.Sampling{Temperature: c.Temperature.value, Thinking: agentloop.ThinkingLevel(c.Thinking)}
	if c.OpenAI != "" {
		return openai.New(openai.Config{URL: c.OpenAI, Key: cmp.Or(c.OpenAIKey, os.Getenv("MYAI_OPENAI_KEY")), Window: c.Window, Sampling: sampling})
	}
	return ollama.New(ollama.Config{
		URL: c.Ollama, Window: c.Window, WindowFile: state.path("windows.json"), KeepAlive: c.KeepAlive.Duration,
		GraphicsMemory: serverGraphicsMemory, Sampling: sampling,
	})
}

func newLoop(backend agentloop.Backend, c config) *agentloop.Loop {
	return agentloop.New(backend, agentloop.Options{
		Model: c.Model, StepLimit: c.StepLimit, Models: c.Models,
		Debaters: map[event.Side]string{event.SideFor: c.Debate.For, event.SideAgainst: c.Debate.Against},
	})
}

// maxTemperature is the highest that OpenAI-style servers take.
const maxTemperature = 2

// A temperature is a setting and a flag. Zero is a value like any other, so nil means that it is not set.
type temperature struct{ value *float64 }

func (t *temperature) UnmarshalText(text []byte) error { return t.Set(string(text)) }
func (t *temperature) Type() string                    { return "number" }

func (t *temperature) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if inRange := value >= 0 && value <= maxTemperature; err != nil || !inRange {
		return fmt.Errorf("the temperature must be a number from 0 to %d, such as 0.6", maxTemperature)
	}
	t.value = &value
	return nil
}

func (t *temperature) String() string {
	if t.value == nil {
		return ""
	}
	return fmt.Sprint(*t.value)
}

func checkThinking(level string) error {
	switch agentloop.ThinkingLevel(level) {
	case "", agentloop.ThinkingOff, agentloop.ThinkingLow, agentloop.ThinkingMedium, agentloop.ThinkingHigh:
		return nil
	}
	return fmt.Errorf("there is no thinking level %q: choose off, low, medium or high", level)
}
