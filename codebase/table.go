package codebase

import "math/bits"

// A table maps terms to values. Indexing spends most of its time looking up words,
// and with keys that are already hashes this is quicker than a map. The zero value works.
type table[V any] struct {
	slots []slot[V]
	used  int
}

// A slot is free while its key is zero.
type slot[V any] struct {
	key   term
	value V
}

const minTableSlots = 64

// at returns the place of a key's value, which it adds if need be. It is valid until the next call.
func (t *table[V]) at(key term) (value *V, known bool) {
	if t.used*2 >= len(t.slots) {
		t.grow()
	}
	key = max(key, 1)
	// Fibonacci hashing: FNV mixes the last byte of a word poorly.
	i, _ := bits.Mul64(uint64(key)*0x9e3779b97f4a7c15, uint64(len(t.slots)))
	for ; ; i = (i + 1) & uint64(len(t.slots)-1) {
		switch s := &t.slots[i]; s.key {
		case key:
			return &s.value, true
		case 0:
			s.key = key
			t.used++
			return &s.value, false
		}
	}
}

func (t *table[V]) grow() {
	old := t.slots
	t.slots, t.used = make([]slot[V], max(minTableSlots, 2*len(old))), 0
	for _, s := range old {
		if s.key != 0 {
			value, _ := t.at(s.key)
			*value = s.value
		}
	}
}

func (t *table[V]) clear() {
	clear(t.slots)
	t.used = 0
}
