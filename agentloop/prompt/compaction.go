package prompt

import (
	"slices"

	"myai-relay/agentloop/event"
)

const (
	// Bounds of a summary, whatever the window.
	minSummaryTokens, maxSummaryTokens = 400, 6000
	// maxNotesTokens bounds the part of a summary that the model writes, and so the wait for it.
	maxNotesTokens = 800
)

const notesRequest = "[The conversation is about to be shortened. Call no tool. Write brief notes for yourself: what is done, what you learned (files, names, errors, decisions), and what remains to do.]"

// A SummaryPlan says which entries a summary is to replace, and in how many tokens.
type SummaryPlan struct{ covered, budget int }

// NotesTokens bounds the part of the summary that the model writes.
func (p *SummaryPlan) NotesTokens() int { return min(p.budget/3, maxNotesTokens) }

// PlanCompaction says how to leave room for a reply: by shedding old output, by a summary, or
// by neither if there is room already. Nothing helps, and fits is false, if the new messages alone are too long.
func (t *Transcript) PlanCompaction(window int, overflowed bool) (shedding *event.Compaction, summary *SummaryPlan, fits bool) {
	room := t.room(window)
	if overflowed {
		room = min(room, t.body*3/4)
	}
	if t.body <= room {
		return nil, nil, true
	}
	fresh := t.firstFresh()
	if fresh == 0 || sumTokens(t.entries[fresh:]) > t.room(window) {
		return nil, nil, false
	}

	recent := t.firstRecent(room*recentPercent/100, fresh)
	if recent > 0 {
		if shedding := t.compaction(recent, ""); shedding.TokensAfter <= t.scaled(room*shedPercent/100) {
			return shedding, nil, true
		}
	}
	budget := summaryBudget(room)
	if recent == 0 || sumTokens(t.entries[recent:])+budget > room {
		recent = fresh
	}
	return nil, &SummaryPlan{recent, min(budget, max(room-sumTokens(t.entries[recent:]), minSummaryTokens))}, true
}

// PlanFullSummary covers everything but the messages that await their turn. It returns nil if that is nothing.
func (t *Transcript) PlanFullSummary(window int) *SummaryPlan {
	covered := t.settled
	for covered < len(t.entries) && t.entries[covered].place <= t.lastEnd {
		covered++
	}
	if covered == 0 {
		return nil
	}
	return &SummaryPlan{covered, summaryBudget(t.room(window))}
}

// IsEmpty reports whether the prompt holds nothing that a summary could shorten.
func (t *Transcript) IsEmpty() bool {
	return len(t.entries) == 0 || (len(t.entries) == 1 && t.entries[0].user == nil)
}

// HasRoom reports whether a window holds the system prompt, the tools and a summary.
func (t *Transcript) HasRoom(window int) bool { return t.room(window) >= minSummaryTokens }

// FreshTokens is the size of what no compaction may shorten.
func (t *Transcript) FreshTokens() int { return t.scaled(sumTokens(t.entries[t.firstFresh():])) }

// Summarise returns the event that carries a plan out, with the model's notes.
func (t *Transcript) Summarise(plan *SummaryPlan, notes string) *event.Compaction {
	summary := t.record.summary(t.entries[:plan.covered], notes, plan.budget)
	if t.planning {
		summary += "\n\n" + planReminder
	}
	return t.compaction(plan.covered, summary)
}

// NotesPrompt asks for notes on what a plan covers. It leaves the entries as they are if they fit,
// because the server has them cached. Otherwise it sheds them, then drops the oldest.
func (t *Transcript) NotesPrompt(plan *SummaryPlan, window int, images map[string][]byte) []Message {
	entries := append(slices.Clone(t.entries[:plan.covered]), userEntry(notesRequest))
	room := t.room(window) - plan.NotesTokens()
	if sumTokens(entries) > room {
		entries = compacted(entries, len(entries), &event.Compaction{})
	}
	for size := sumTokens(entries); size > room && len(entries) > 1; entries = entries[1:] {
		size -= entries[0].tokens
	}
	if entries[0].step != nil {
		entries = slices.Insert(entries, 0, userEntry("[Earlier messages were cut.]"))
	}
	return t.messagesOf(entries, images)
}

func summaryBudget(room int) int {
	return min(max(room*summaryPercent/100, minSummaryTokens), maxSummaryTokens)
}

// firstFresh returns the index from which the entries must reach the model word
// for word: the newest message, and the others of this turn that no step has seen.
func (t *Transcript) firstFresh() int {
	newest := t.waitingMessage()
	index := t.settled
	for index < len(t.entries) && t.entries[index] != newest && t.entries[index].place <= t.lastEnd {
		index++
	}
	return t.boundary(index)
}

// firstRecent returns the index from which the entries fit in so many tokens.
// The results that the model has yet to read are recent whatever their size.
func (t *Transcript) firstRecent(tokens, fresh int) int {
	index := fresh
	if last := t.entries[fresh-1].step; last != nil && len(last.Calls) > 0 {
		index--
	}
	tokens -= sumTokens(t.entries[index:])
	for index > 0 && t.entries[index-1].tokens <= tokens {
		index--
		tokens -= t.entries[index].tokens
	}
	return t.boundary(index)
}

// boundary moves an index back until a [Compaction] can end just before it.
func (t *Transcript) boundary(index int) int {
	for index > 0 && index < len(t.entries) && t.entries[index-1].place == t.entries[index].place {
		index--
	}
	return index
}

// compaction returns the event that sheds, or summarises, the first so many entries.
func (t *Transcript) compaction(covered int, summary string) *event.Compaction {
	compaction := &event.Compaction{Through: t.entries[covered-1].place, Summary: summary, TokensBefore: t.Tokens()}
	compaction.TokensAfter = t.scaled(sumTokens(compacted(t.entries, covered, compaction)))
	return compaction
}
