package agentloop

import "sync"

const (
	// recentTurns is how many of a model's last turns with free calls are evidence.
	recentTurns = 4
	// struggles is how many of those must have gone badly for the next to start guided.
	struggles = 2
	// retrialInterval is how many turns start guided before the model may try free calls again.
	retrialInterval = 20
)

// modelRecords remembers how each model fared with free calls when it was asked for a change,
// so that one that cannot make them is not made to fail first in every turn. A restart forgets.
// The zero value is ready for use.
type modelRecords struct {
	mu      sync.Mutex
	byModel map[string]modelRecord
}

type modelRecord struct {
	// struggled holds the recent turns, oldest first.
	struggled []bool
	// guidedSince counts the turns that have started guided since the last of those.
	guidedSince int
}

func (r modelRecord) count(struggled bool) (turns int) {
	for _, each := range r.struggled {
		if each == struggled {
			turns++
		}
	}
	return turns
}

func (m *modelRecords) update(model string, change func(*modelRecord)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byModel == nil {
		m.byModel = map[string]modelRecord{}
	}
	record := m.byModel[model]
	change(&record)
	m.byModel[model] = record
}

// add notes how a turn with free calls went.
func (m *modelRecords) add(model string, struggled bool) {
	m.update(model, func(r *modelRecord) {
		r.struggled, r.guidedSince = append(r.struggled[max(0, len(r.struggled)-recentTurns+1):], struggled), 0
	})
}

// startsGuided reports whether a turn is to skip free calls, and counts it if so.
func (m *modelRecords) startsGuided(model string) (guided bool) {
	m.update(model, func(r *modelRecord) {
		if guided = r.count(true) >= struggles && r.guidedSince < retrialInterval; guided {
			r.guidedSince++
		}
	})
	return guided
}

// isProven reports whether the model has lately made changes by itself, and never struggled.
func (m *modelRecords) isProven(model string) (proven bool) {
	m.update(model, func(r *modelRecord) { proven = r.count(false) >= struggles && r.count(true) == 0 })
	return proven
}
