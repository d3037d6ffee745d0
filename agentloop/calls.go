package agentloop

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/internal/repair"
)

// task goes to the workspace like any other call, but may come back as a [Brief].
const task = "task"

const (
	// maxParallelCalls bounds the read-only calls that run together.
	maxParallelCalls = 16
	// denseBytesPerToken is what [prompt.EstimateTokens] makes of code with many signs and short lines.
	denseBytesPerToken = 2.3
	minReadBytes       = 1024
	// resultLinger is how long a result waits for its siblings, to share one write to disk.
	resultLinger = 50 * time.Millisecond
)

var (
	notRun      = event.Outcome{Status: event.StatusCancelled, Output: "Not run: the turn ended first."}
	notAnswered = event.Outcome{Status: event.StatusOK, Output: "The user did not answer, and wrote the next message instead."}
)

func newToolbox(specs []event.ToolSpec) *repair.Toolbox {
	tools := &repair.Toolbox{}
	for _, spec := range specs {
		if tools.Add(spec.Name, spec.Parameters); spec.Name == event.MCPTool {
			tools.AddUnlisted(event.IsMCPName)
		}
	}
	return tools
}

// newCall makes a call of the host's own.
func newCall(tool string, args any) event.Call {
	encoded, _ := json.Marshal(args) // They are strings and numbers.
	return event.Call{ID: "call_" + rand.Text(), Name: tool, Args: encoded}
}

// runCalls gives each call its result. Neighbours that only read run together;
// any other call runs alone, once the results before it are in the log.
func (t *turn) runCalls(ctx context.Context, calls []event.Call) error {
	for len(calls) > 0 && ctx.Err() == nil {
		size := 1
		for size < min(len(calls), maxParallelCalls) && isReadOnly(t.log.Offered(), calls[0]) && isReadOnly(t.log.Offered(), calls[size]) {
			size++
		}
		t.conversation.SetPhase(event.PhaseTools, nil)
		if err := t.runTogether(ctx, calls[:size]); err != nil {
			return err
		}
		calls = calls[size:]
	}
	var skipped []event.Payload
	for _, call := range calls {
		skipped = append(skipped, &event.ToolResult{Call: call.ID, Outcome: notRun})
	}
	return t.append(skipped...)
}

func (t *turn) runTogether(ctx context.Context, calls []event.Call) error {
	if t.catchUp(); calls[0].Name == askUser && t.log.HasWaiting() {
		return t.append(&event.ToolResult{Call: calls[0].ID, Outcome: notAnswered}) // That message may hold the answer.
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	finished := make(chan event.Payload, len(calls))
	budget := t.log.ResultBudget(t.model.window)
	readBytes := max(minReadBytes, int(float64(budget)*denseBytesPerToken))
	for _, call := range calls {
		toolCall := t.log.Order(call)
		toolCall.ReadBytes, toolCall.ReadOnly = readBytes, isReadOnly(t.log.Offered(), call)
		toolCall.Vision = t.model.Vision
		go func() { finished <- &event.ToolResult{Call: call.ID, Outcome: t.runCall(ctx, toolCall, budget)} }()
	}
	for left := len(calls); left > 0; {
		results := gather(finished, left)
		left -= len(results)
		for _, payload := range results {
			result := payload.(*event.ToolResult)
			result.Instructions = t.log.UnseenInstructions(result.Instructions)
		}
		if t.append(results...) != nil {
			cancel()
		}
	}
	return t.appendErr
}

// gather waits for one result, then briefly for the others, up to limit in all.
func gather(finished <-chan event.Payload, limit int) []event.Payload {
	results := []event.Payload{<-finished}
	linger := time.After(resultLinger)
	for len(results) < limit {
		select {
		case result := <-finished:
			results = append(results, result)
		case <-linger:
			return results
		}
	}
	return results
}

func (t *turn) runCall(ctx context.Context, call event.ToolCall, budget int) event.Outcome {
	var outcome event.Outcome
	var err error
	if tool, ok := hostTools[call.Name]; ok {
		outcome, err = tool.run(ctx, t, call, budget)
	} else {
		outcome = t.conversation.RunTool(ctx, call)
		if call.Name == task && outcome.Brief != nil {
			return t.delegate(ctx, call, outcome.Brief)
		}
		outcome.Brief = nil
	}
	switch {
	case err == nil:
		return outcome
	case ctx.Err() != nil:
		return notRun
	}
	return event.Outcome{Status: event.StatusError, Output: Sentence(err)}
}
