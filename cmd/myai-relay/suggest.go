package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/pbnjay/memory"
)

const (
	gibibyte = 1 << 30
	// systemQueryTimeout bounds a program that is asked about this machine.
	systemQueryTimeout = 5 * time.Second
)

// machineMemory is in GiB. Graphics is zero where no GPU was found.
type machineMemory struct{ graphics, system int }

// suggestModel names a model that calls tools and leaves room for a window of useful size.
func suggestModel(m machineMemory) string {
	switch {
	case m.graphics >= 30:
		return "qwen3.6"
	case m.graphics >= 20:
		return "qwen3.5:27b"
	case m.graphics >= 11:
		return "qwen3.5"
	case m.graphics >= 6 || m.system >= 12:
		return "qwen3.5:4b" // On a processor, anything larger is too slow for an agent.
	}
	return "qwen3.5:2b"
}

// suggestion returns a model for the Ollama at an address, and why that one.
func suggestion(ctx context.Context, server string) (model, reason string) {
	if !isOnThisMachine(server) {
		return suggestModel(machineMemory{graphics: 6}), "runs on most machines"
	}
	m := machineMemory{gibibytes(graphicsMemory(ctx)), gibibytes(memory.TotalMemory())}
	if m.graphics == 0 {
		return suggestModel(m), fmt.Sprintf("suits %d GB of memory with no GPU", m.system)
	}
	return suggestModel(m), fmt.Sprintf("suits %d GB of graphics memory", m.graphics)
}

func isOnThisMachine(server string) bool {
	address, err := url.Parse(server)
	return err == nil && isLoopbackHost(address.Hostname())
}

// serverGraphicsMemory is zero for a server on another machine, whose memory is unknown.
func serverGraphicsMemory(ctx context.Context, server string) uint64 {
	if !isOnThisMachine(server) {
		return 0
	}
	return graphicsMemory(ctx)
}

func gibibytes(bytes uint64) int { return int((bytes + gibibyte/2) / gibibyte) }

// graphicsMemory adds up the memory of the GPUs that it can find, in bytes.
func graphicsMemory(ctx context.Context) (total uint64) {
	if runtime.GOOS == "darwin" && runtime.GOARCH == "arm64" {
		return memory.TotalMemory() * 2 / 3 // What macOS lets the GPU take of the shared memory.
	}
	add := func(numbers string, unit uint64) {
		for field := range strings.FieldsSeq(numbers) {
			number, _ := strconv.ParseUint(field, 10, 64)
			total += number * unit
		}
	}
	add(askSystem(ctx, "nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"), 1<<20)
	amdCards, _ := filepath.Glob("/sys/class/drm/card?/device/mem_info_vram_total")
	for _, card := range amdCards {
		size, _ := os.ReadFile(card)
		add(string(size), 1)
	}
	return total
}

// askSystem returns what a program prints, which is nothing if this machine lacks it.
func askSystem(ctx context.Context, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, systemQueryTimeout)
	defer cancel()
	output, _ := exec.CommandContext(ctx, program, args...).Output()
	return strings.TrimSpace(string(output))
}
