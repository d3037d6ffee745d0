package main

import (
	"context"
	"log/slog"
	"slices"
	"strings"
)

// A screenLog is a [slog.Handler] that words records like the host's other lines.
type screenLog struct {
	say   func(format string, args ...any)
	attrs []slog.Attr
}

func (screenLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (l screenLog) Handle(_ context.Context, record slog.Record) error {
	record = record.Clone()
	record.AddAttrs(l.attrs...)
	line := record.Message
	if record.Level >= slog.LevelWarn {
		line = "Warning: " + line
	}
	var details []string
	for attr := range record.Attrs {
		details = append(details, attr.Key+": "+attr.Value.String())
	}
	if len(details) > 0 {
		line = strings.TrimSuffix(line, ".") + " (" + strings.Join(details, "; ") + ")."
	}
	l.say("%s", line)
	return nil
}

func (l screenLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return screenLog{l.say, slices.Concat(l.attrs, attrs)}
}

func (l screenLog) WithGroup(string) slog.Handler { return l }
