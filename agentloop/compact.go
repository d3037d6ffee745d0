package agentloop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// Bounds of a summary, whatever the window.
	minSummaryTokens, maxSummaryTokens = 400, 6000
	// maxNotesTokens bounds the part of a summary that the model writes, and so the wait for it.
	maxNotesTokens = 800
)

const notesRequest = "[The conversation is about to be shortened. Call no tool. Write brief notes for yourself: what is done, what you learned (files, names, errors, decisions), and what remains to do.]"

// fit compacts the prompt if it leaves no room for a reply, or if the server said that it overflows.
func (t *turn) fit(ctx context.Context, overflowed bool) error {
	log := &t.log
	room := log.room(t.model.window)
	if overflowed {
		room = min(room, log.body*3/4)
	}
	if log.body <= room {
		return nil
	}
	fresh := log.firstFresh()
	if fresh == 0 || sumTokens(log.entries[fresh:]) > log.room(t.model.window) {
		return t.tooLong(overflowed)
	}

	recent := log.firstRecent(room*recentPercent/100, fresh)
	if recent > 0 {
		shedding := log.compaction(recent, "")
		if shedding.TokensAfter <= log.scaled(room*shedPercent/100) {
			return t.append(shedding)
		}
	}
	budget := summaryBudget(room)
	if recent == 0 || sumTokens(log.entries[recent:])+budget > room {
		recent = fresh
	}
	budget = min(budget, max(room-sumTokens(log.entries[recent:]), minSummaryTokens))
	if err := t.summarise(ctx, recent, budget); err != nil {
		return err
	}
	if log.tokens() >= t.model.window {
		return t.tooLong(overflowed)
	}
	return nil
}

func summaryBudget(room int) int {
	return min(max(room*summaryPercent/100, minSummaryTokens), maxSummaryTokens)
}

func (t *turn) tooLong(overflowed bool) error {
	size := t.log.scaled(sumTokens(t.log.entries[t.log.firstFresh():]))
	switch {
	case t.log.room(t.model.window) < minSummaryTokens:
		return fmt.Errorf("the window of %s, %d tokens, is too small for the instructions and tools: choose another model, or raise the window on the host", t.model.Name, t.model.window)
	case overflowed:
		return fmt.Errorf("the message is too long for the window of %s: shorten it, or choose a model with a larger window", t.model.Name)
	}
	return fmt.Errorf("the message needs about %d tokens, and %s has room for %d: shorten it, or attach the long part as a file so that it is searched", size, t.model.Name, promptLimit(t.model.window))
}

// compactAll summarises everything but the messages that await their turn.
func (t *turn) compactAll(ctx context.Context) error {
	if len(t.log.entries) == 0 || (len(t.log.entries) == 1 && t.log.entries[0].user == nil) {
		return errors.New("there is nothing to compact yet: send a message first")
	}
	err := t.retrying(ctx, func() error {
		if err := t.prepareModel(ctx); err != nil {
			return err
		}
		covered := t.log.settled
		for covered < len(t.log.entries) && t.log.entries[covered].place <= t.log.lastEnd {
			covered++
		}
		if covered == 0 {
			return nil
		}
		return t.summarise(ctx, covered, summaryBudget(t.log.room(t.model.window)))
	}, func() {})
	if err != nil {
		return err
	}
	return t.append(&TurnEnd{Reason: EndAnswered})
}

// firstFresh returns the index from which the entries must reach the model word
// for word: the newest message, and the others of this turn that no step has seen.
func (t *transcript) firstFresh() int {
	newest := t.waitingMessage()
	index := t.settled
	for index < len(t.entries) && t.entries[index] != newest && t.entries[index].place <= t.lastEnd {
		index++
	}
	return t.boundary(index)
}

// firstRecent returns the index from which the entries fit in so many tokens.
// The results that the model has yet to read are recent whatever their size.
func (t *transcript) firstRecent(tokens, fresh int) int {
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
func (t *transcript) boundary(index int) int {
	for index > 0 && index < len(t.entries) && t.entries[index-1].place == t.entries[index].place {
		index--
	}
	return index
}

// compaction returns the event that sheds, or summarises, the first so many entries.
func (t *transcript) compaction(covered int, summary string) *Compaction {
	compaction := &Compaction{Through: t.entries[covered-1].place, Summary: summary, TokensBefore: t.tokens()}
	compaction.TokensAfter = t.scaled(sumTokens(compacted(t.entries, covered, compaction)))
	return compaction
}

// summarise replaces the first so many entries with a summary of about budget tokens.
func (t *turn) summarise(ctx context.Context, covered, budget int) error {
	t.conversation.SetPhase(PhaseCompacting, "")
	notesBudget := min(budget/3, maxNotesTokens)
	request := t.log.request(t.model, t.notesPrompt(t.log.entries[:covered], notesBudget), t.images)
	request.MaxTokens, request.NoThinking = notesBudget, true
	// If the model writes no notes, the summary still holds what the log itself can tell.
	reply, err := t.generate(ctx, request, false)
	if err != nil && !errors.Is(err, ErrOverflow) {
		return err
	}
	notes := strings.TrimSpace(reply.Text)
	if len(reply.Calls) > 0 {
		notes = ""
	} else if notes != "" && reply.Cut != "" {
		notes += " [cut]"
	}
	summary := t.log.record.summary(t.log.entries[:covered], notes, budget)
	if t.log.planning {
		summary += "\n\n" + planReminder
	}
	return t.append(t.log.compaction(covered, summary))
}

// notesPrompt asks for notes on entries. It leaves them as they are if they fit,
// because the server has them cached. Otherwise it sheds them, then drops the oldest.
func (t *turn) notesPrompt(entries []*entry, notesBudget int) []*entry {
	entries = append(slices.Clone(entries), userEntry(notesRequest))
	room := t.log.room(t.model.window) - notesBudget
	if sumTokens(entries) > room {
		entries = compacted(entries, len(entries), &Compaction{})
	}
	for size := sumTokens(entries); size > room && len(entries) > 1; entries = entries[1:] {
		size -= entries[0].tokens
	}
	if entries[0].step != nil {
		entries = slices.Insert(entries, 0, userEntry("[Earlier messages were cut.]"))
	}
	return entries
}
