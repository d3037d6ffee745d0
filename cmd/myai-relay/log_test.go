package main

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
)

func TestLogReadsLikeTheOtherLines(t *testing.T) {
	var lines []string
	log := slog.New(screenLog{say: func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }})
	log.Debug("Hidden")
	log.Info("It works again.")
	log.With("folder", "a").Warn("It was not saved.", "cause", errors.New("100% full"))
	if want := []string{"It works again.", "Warning: It was not saved (cause: 100% full; folder: a)."}; !slices.Equal(lines, want) {
		t.Errorf("got %q", lines)
	}
}
