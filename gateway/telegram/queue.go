package telegram

import "sync"

// A queue never blocks those who add to it. One goroutine takes from it.
type queue[T any] struct {
	// changed is signalled after each addition.
	changed chan struct{}

	mu      sync.Mutex
	entries []T
}

func newQueue[T any]() *queue[T] { return &queue[T]{changed: make(chan struct{}, 1)} }

func (q *queue[T]) add(entry T) {
	q.mu.Lock()
	q.entries = append(q.entries, entry)
	q.mu.Unlock()
	q.wake()
}

func (q *queue[T]) wake() {
	select {
	case q.changed <- struct{}{}:
	default:
	}
}

func (q *queue[T]) first() (entry T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.entries) == 0 {
		return entry, false
	}
	return q.entries[0], true
}

func (q *queue[T]) dropFirst() {
	q.mu.Lock()
	defer q.mu.Unlock()
	clear(q.entries[:1])
	q.entries = q.entries[1:]
}
