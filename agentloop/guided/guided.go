// Package guided gets a change out of a model that fails at free tool calls. It asks small
// questions, such as which file and what its new text is, and makes ordinary calls of the answers.
package guided

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/prompt"
)

// A Host is the turn that is being guided. Any error of its methods ends [Run].
type Host interface {
	// Ask makes one request that is no part of the conversation's prompt.
	Ask(ctx context.Context, question Question) (reply string, complete bool, err error)
	// Call logs one call as a step, and runs it.
	Call(ctx context.Context, tool string, args any) (event.Outcome, error)
	// Check runs the project's check. It returns the output of a failure, and else nothing.
	Check(ctx context.Context) (failure string, err error)
	// Find returns the code that a text is about.
	Find(ctx context.Context, text string) ([]event.Chunk, error)
}

// A Question is one request.
type Question struct {
	Messages []prompt.Message
	// Format is the JSON Schema of a choice.
	Format json.RawMessage
	// Prefill opens a block of code, and Stop closes it.
	Prefill   string
	Stop      []string
	MaxTokens int
}

// A Task is what the user asked for, with what the turn knows so far.
type Task struct {
	Request string
	// Context is what the request may refer to: attachments, and the conversation before it.
	Context   string
	Workspace *event.Workspace
	// Failure is the output of the last check, if it failed.
	Failure string
}

// ErrNotDone means that the model's answers left every file as it was, or that a rename left the old name somewhere.
var ErrNotDone = errors.New("the change was not made")

// errNotRestored ends a repair, since any further guess would be made on top of one that failed.
var errNotRestored = errors.New("an attempt could not be taken back")

// A run is the state of one call of [Run].
type run struct {
	Task
	host Host
	// files are those that the model may choose from, likeliest first.
	files []*file
	// ownFault is set if the check began to fail after a guided change.
	ownFault bool
	// called names the functions that the failing tests reach, the likeliest first.
	called []string
	// doomed holds the words by which the request asks for a whole file to be deleted, if it does.
	doomed string
	// restored is set if an attempt was taken back after the last check.
	restored bool
}

// A tactic is one way to have the model change files.
type tactic func(context.Context) error

// maxSuspects bounds the functions that are written anew.
const maxSuspects = 5

// Run makes the change, then repairs what the check finds, as far as the model can. The log tells how far that was.
func Run(ctx context.Context, host Host, task Task) error {
	r := &run{Task: task, host: host}
	if err := r.find(ctx, r.Request+"\n"+r.Context); err != nil {
		return err
	}
	if err := r.reproduce(ctx); err != nil {
		return err
	}
	if r.Failure == "" {
		if err := r.change(ctx); err != nil {
			return err
		}
	}
	if r.Failure != "" {
		if err := r.repair(ctx); err != nil {
			return err
		}
	}
	if !r.hasChanged() {
		return ErrNotDone
	}
	return nil
}

// reproduce runs the check first if the request reports a fault. A failure counts only if it may be that fault.
func (r *run) reproduce(ctx context.Context) error {
	if r.Failure != "" || !intent.ReportsFailure(r.Request) {
		return nil
	}
	failure, err := r.host.Check(ctx)
	if intent.AboutFailingTests(r.Request) || slices.ContainsFunc(intent.Words(r.Request), func(word string) bool {
		return r.defines(word) && strings.Contains(failure, word)
	}) {
		r.Failure = failure
	}
	return err
}

// change carries the request out, and runs the check if any file changed.
func (r *run) change(ctx context.Context) error {
	if err := r.findDoomed(ctx); err != nil {
		return err
	}
	for _, next := range []tactic{r.rename, r.changeFiles, r.changeLine, r.changeFiles} {
		if err := next(ctx); err != nil {
			return err
		}
		if r.hasChanged() {
			var err error
			r.Failure, err = r.check(ctx)
			r.ownFault = true
			return err
		}
	}
	return nil
}

// repair tries one way after another, since asking a small model the same again gets the same answer.
func (r *run) repair(ctx context.Context) error {
	if err := r.trace(ctx); err != nil {
		return err
	}
	var anew []tactic
	for _, s := range r.suspects() {
		anew = append(anew, func(ctx context.Context) error {
			texts, err := r.writeAnew(ctx, s)
			for _, text := range texts {
				if err == nil && r.Failure != "" {
					err = r.attempt(ctx, func(ctx context.Context) error { return r.try(ctx, s.file, text) })
				}
			}
			return err
		})
	}
	checked := func(change tactic) []tactic {
		return []tactic{func(ctx context.Context) error { return r.attempt(ctx, change) }}
	}
	tactics := slices.Concat(anew[:min(len(anew), maxSuspects)], checked(r.changeFiles), checked(r.changeLine))
	if r.ownFault {
		tactics = slices.Concat(checked(r.redo), checked(r.changeFiles), anew[:min(len(anew), 1)], checked(r.changeLine))
	}
	for _, next := range tactics {
		if err := next(ctx); errors.Is(err, errNotRestored) {
			break
		} else if err != nil || r.Failure == "" {
			return err
		}
	}
	if !r.restored {
		return nil
	}
	// The turn's last check must be of the files as they are left.
	_, err := r.host.Check(ctx)
	return err
}

// attempt checks a change, and takes it back unless it helps, so that failed guesses do not pile up in the files.
func (r *run) attempt(ctx context.Context, change tactic) error {
	before := r.texts()
	if err := change(ctx); err != nil || maps.Equal(before, r.texts()) {
		return err
	}
	failure, err := r.check(ctx)
	if err != nil {
		return err
	}
	if r.restored = failure != "" && !prompt.FailsLess(failure, r.Failure); !r.restored {
		r.Failure = failure
		return nil
	}
	if err := r.restore(ctx, before); err != nil || maps.Equal(before, r.texts()) {
		return err
	}
	return errNotRestored
}

// changeFiles has the model choose files, and write them again.
func (r *run) changeFiles(ctx context.Context) error {
	steps, err := r.choose(ctx)
	for _, step := range steps {
		if err != nil {
			break
		}
		if step.Action == actionDelete {
			err = r.remove(ctx, r.file(step.Path))
		} else {
			err = r.rewrite(ctx, r.file(step.Path))
		}
	}
	return err
}
