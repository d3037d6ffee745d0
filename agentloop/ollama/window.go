package ollama

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"

	"github.com/natefinch/atomic"
	"github.com/ollama/ollama/api"

	"myai-relay/agentloop/internal/endpoint"
)

const (
	// firstWindow is where the search starts, and what a model gets where there is no GPU.
	firstWindow = 32768
	// minWindow is the least that an agent can work in, even if the model then spills off the GPU.
	minWindow = 8192
)

// placement is where a loaded model lies.
type placement int

const (
	// unplaced means that there is no GPU, or that the server does not say.
	unplaced placement = iota
	onGPU
	spilled
)

// window returns a model's window, and whether that is final.
func (b *Backend) window(m facts) (window int, settled bool) {
	limit := cmp.Or(m.trained, b.config.Window, firstWindow)
	switch {
	case b.config.Window > 0:
		return min(b.config.Window, limit), true
	case m.Cloud || limit <= minWindow:
		return limit, true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.windows) == 0 {
		b.windows = readWindows(b.config.WindowFile)
	}
	found := b.windows[fullName(m.Name)]
	return min(cmp.Or(found, firstWindow), limit), found > 0
}

// Prepare finds the largest window with which a model stays on the GPU. Ollama
// does not tell how much memory is free, so that takes loading the model to see.
func (b *Backend) Prepare(ctx context.Context, name string) error {
	m, err := b.show(ctx, name, "")
	if _, settled := b.window(m); err != nil || settled || !m.chats {
		return err
	}
	select {
	case b.fitting <- struct{}{}:
		defer func() { <-b.fitting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	first, settled := b.window(m)
	if settled {
		return nil
	}
	window, measured := largestWindow(first, cmp.Or(m.trained, first), func(window int) placement { return b.place(ctx, m, window) })
	if ctx.Err() != nil {
		return ctx.Err()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.windows[fullName(name)] = window
	if measured {
		saveWindow(b.config.WindowFile, fullName(name), window)
	}
	return nil
}

// largestWindow doubles or halves first. It also reports whether it saw the model fit the GPU in that window.
func largestWindow(first, limit int, place func(window int) placement) (window int, measured bool) {
	window = first
	placed := place(window)
	if placed == onGPU {
		for window < limit && place(min(2*window, limit)) == onGPU {
			window = min(2*window, limit)
		}
	}
	for placed == spilled && window > minWindow {
		window = max(window/2, minWindow)
		placed = place(window)
	}
	return window, placed == onGPU
}

// place loads a model with a window, and sees where it lies.
func (b *Backend) place(ctx context.Context, m facts, window int) placement {
	// Any option that differs from those of Chat would make Ollama load the model again.
	request := &api.GenerateRequest{Model: m.Name, KeepAlive: b.keepAlive, Shift: new(false), Options: map[string]any{"num_ctx": window}}
	if err := b.client.Generate(ctx, request, func(api.GenerateResponse) error { return nil }); err != nil {
		if endpoint.LacksMemory(err.Error()) {
			return spilled
		}
		return unplaced
	}
	switch loaded := b.running(ctx)[fullName(m.Name)]; {
	case loaded.Runner == "mlx" || loaded.Details.Format == "safetensors":
		return b.placeMLX(ctx, m, loaded.Size, window)
	case loaded.SizeVRAM == 0:
		return unplaced
	case loaded.SizeVRAM < loaded.Size:
		return spilled
	}
	return onGPU
}

// GPUPercent says how much of a model is on the GPU, if it is loaded.
func (b *Backend) GPUPercent(ctx context.Context, name string) (percent int, loaded bool) {
	m := b.running(ctx)[fullName(name)]
	if m.Size == 0 {
		return 0, false
	}
	return int(m.SizeVRAM * 100 / m.Size), true
}

// savedWindows is the file of windows. One that is a bare map of names dates from when
// MLX models got windows that were far too large. It reads as empty, so those are found again.
type savedWindows struct {
	Windows map[string]int `json:"windows"`
}

// readWindows reads a cache: whatever is wrong with it, the windows are found again.
func readWindows(path string) map[string]int {
	var saved savedWindows
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &saved) != nil || saved.Windows == nil {
		return map[string]int{}
	}
	return saved.Windows
}

func saveWindow(path, name string, window int) {
	if path == "" {
		return
	}
	windows := readWindows(path)
	windows[name] = window
	data, _ := json.Marshal(savedWindows{windows}) // Numbers always encode.
	if err := atomic.WriteFile(path, bytes.NewReader(data)); err != nil {
		slog.Warn("Could not remember the model's window", "error", err)
	}
}
