package agentloop

import (
	"sync"

	"myai-relay/agentloop/event"
)

const (
	// recentTurns is how many of a model's last turns with free calls are evidence.
	recentTurns = 4
	// struggles is how many of those must have gone badly for the next to start guided.
	struggles = 2
	// retrialInterval is how many turns start guided before a model that is not small may try free calls again.
	retrialInterval = 20
	// smallModel is the number of weights below which a model with no record starts guided. Such models make
	// well-formed calls that do the wrong thing, which no later evidence would show: docs/task-suite.md has the figures.
	smallModel = 3_500_000_000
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

func isSmall(model event.ModelInfo) bool {
	return model.Parameters > 0 && model.Parameters < smallModel
}

// needsHelp is false after one good turn with free calls, which so earns the model the next.
func (r modelRecord) needsHelp(model event.ModelInfo) bool {
	lastWentWell := len(r.struggled) > 0 && !r.struggled[len(r.struggled)-1]
	return (isSmall(model) || r.count(true) >= struggles) && !lastWentWell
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
func (m *modelRecords) startsGuided(model event.ModelInfo) (guided bool) {
	m.update(model.Name, func(r *modelRecord) {
		if guided = r.needsHelp(model) && (isSmall(model) || r.guidedSince < retrialInterval); guided {
			r.guidedSince++
		}
	})
	return guided
}

// needsHelp reports whether the model is not to be trusted with free calls for now.
func (m *modelRecords) needsHelp(model event.ModelInfo) (needs bool) {
	m.update(model.Name, func(r *modelRecord) { needs = r.needsHelp(model) })
	return needs
}

// isProven reports whether the model has lately made changes by itself, and never struggled.
func (m *modelRecords) isProven(model string) (proven bool) {
	m.update(model, func(r *modelRecord) { proven = r.count(false) >= struggles && r.count(true) == 0 })
	return proven
}
