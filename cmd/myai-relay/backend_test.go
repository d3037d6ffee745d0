package main

import (
	"os"
	"strings"
	"testing"
)

func TestTemperatureAndThinking(t *testing.T) {
	for want, c := range map[string]config{
		" ":      settingsFrom(t, ""),
		"0 off":  settingsFrom(t, "temperature = 0\nthinking = \"off\""),
		"0.6 ":   settingsFrom(t, "temperature = 0.6"),
		"0 high": settingsFrom(t, "temperature = 1.5\nthinking = \"low\"", "--temperature", "0", "--thinking", "high"),
	} {
		if got := c.Temperature.String() + " " + c.Thinking; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for file, want := range map[string]string{
		"temperature = 2.5": "from 0 to 2", "temperature = -1": "from 0 to 2", "temperature = nan": "from 0 to 2",
		`temperature = "hot"`: "from 0 to 2", `thinking = "max"`: "off, low, medium or high", "thinking = false": "line 1",
	} {
		state := stateDir(t.TempDir())
		if err := os.WriteFile(state.path(configFile), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := loadConfig(state, serveCommand(&state).Flags()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", file, err)
		}
	}
}
