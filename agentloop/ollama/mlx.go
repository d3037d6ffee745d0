package ollama

import (
	"cmp"
	"context"
	"fmt"
)

// usualHeadSize is the least that a head is taken to hold. Models often have more than their width suggests.
const usualHeadSize = 128

// cacheBytesPerToken is what a token of the window takes in memory, or zero if the model does not tell.
// It errs on the high side for models whose layers do not all keep every token.
func cacheBytesPerToken(info map[string]any) int64 {
	heads := modelNumber(info, "attention.head_count")
	if heads == 0 {
		return 0
	}
	headSize := max(modelNumber(info, "embedding_length")/heads, usualHeadSize)
	const keyAndValueBytes = 2 * 2
	return int64(modelNumber(info, "block_count") * cmp.Or(modelNumber(info, "attention.head_count_kv"), heads) * headSize * keyAndValueBytes)
}

// modelNumber reads a number of the model's architecture, or returns zero.
func modelNumber(info map[string]any, key string) int {
	number, _ := info[fmt.Sprint(info["general.architecture"], ".", key)].(float64)
	return int(number)
}

// placeMLX works out where a model would lie with its window full. Loading does not show that, because
// Ollama's MLX runner takes memory only as the prompt grows, and always reports the model as wholly on the GPU.
func (b *Backend) placeMLX(ctx context.Context, m facts, weights int64, window int) placement {
	if b.config.GraphicsMemory == nil || m.cacheBytesPerToken == 0 {
		return unplaced
	}
	memory := int64(b.config.GraphicsMemory(ctx, b.Server())) //nolint:gosec // No machine has 2^63 bytes.
	switch {
	case memory == 0:
		return unplaced
	case int64(window)*m.cacheBytesPerToken > (memory-weights)*3/4: // The rest is for the runner's own work.
		return spilled
	}
	return onGPU
}
