// Package guided gets a change out of a model that fails at free tool calls. It asks small
// questions, such as which file and what its new text is, and makes ordinary calls of the answers.
package guided

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/intent"
	"myai-relay/agentloop/prompt"
)

// maxRounds is how often the model may choose files and write them before its work is given up.
const maxRounds = 3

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

// ErrNotDone means that the model's answers left every file as it was.
var ErrNotDone = errors.New("the model made no change")

// A run is the state of one call of [Run].
type run struct {
	Task
	host Host
	// files are those that the model may choose from, likeliest first.
	files []*file
}

// Run changes files until the check passes or the rounds are used up. The log tells which it was.
func Run(ctx context.Context, host Host, task Task) error {
	r := &run{Task: task, host: host}
	if err := r.find(ctx, r.Request+"\n"+r.Context); err != nil {
		return err
	}
	if r.Failure == "" && intent.AboutFailingTests(r.Request) {
		var err error
		if r.Failure, err = host.Check(ctx); err != nil {
			return err
		}
	}
	for round := range maxRounds {
		changed, err := r.round(ctx, round)
		if err != nil {
			return err
		}
		if !changed {
			continue
		}
		if r.Failure, err = host.Check(ctx); err != nil {
			return err
		}
		if r.Failure == "" {
			break
		}
	}
	if !slices.ContainsFunc(r.files, (*file).isChanged) {
		return ErrNotDone
	}
	return nil
}

// round reports whether it changed anything.
func (r *run) round(ctx context.Context, round int) (changed bool, err error) {
	if r.Failure != "" {
		if err := r.find(ctx, r.Failure); err != nil {
			return false, err
		}
	}
	if round == 0 {
		if renamed, err := r.rename(ctx); renamed || err != nil {
			return renamed, err
		}
	}
	steps, err := r.choose(ctx, round)
	if err != nil {
		return false, err
	}
	for _, step := range steps {
		var done bool
		if step.Action == actionDelete {
			done, err = r.remove(ctx, r.file(step.Path))
		} else {
			done, err = r.rewrite(ctx, r.file(step.Path), round)
		}
		if changed = changed || done; err != nil {
			break
		}
	}
	return changed, err
}
