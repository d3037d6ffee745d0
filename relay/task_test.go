package relay

import (
	"fmt"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
	"myai-relay/test/scripted"
)

// newWorker pairs a worker whose inbox serves a device, and returns the inbox's name.
func (h *testHost) newWorker(served *peer) (*peer, string) {
	worker, inbox := h.pair(store.Ordinary), offer("worker")
	inbox.Worker, inbox.Workspace.ID, inbox.SharedWith = true, protocol.InboxID, []string{served.id()}
	do(worker, protocol.Offer, inbox)
	return worker, worker.id() + "/" + protocol.InboxID
}

// whilePreparing makes a request, and answers the push that it leads to as a worker does.
func whilePreparing[P any](from, worker *peer, method protocol.Method[P, protocol.None], params P) error {
	done := make(chan error)
	go func() {
		_, err := client.Call(from.host.t.Context(), from.Client, method, params)
		done <- err
	}()
	task := &event.TaskStart{Workspace: offer("").Workspace, Branch: "myai/task"}
	do(worker, protocol.ReportPrepared, protocol.PrepareReport{ID: next(worker, protocol.Preparing).ID, Task: task})
	return <-done
}

func TestAMovedConversationBelongsToTheWorkerAndKeepsItsSecrets(t *testing.T) {
	h := newHost(t, runsCommand, says("Read."), runsCommand, says("Done."))
	laptop := h.beginInWorkspace()
	secret := event.Outcome{Status: event.StatusOK, Output: "hunter2", Secret: true}
	do(laptop, protocol.ReportResult, event.ToolResult{Call: next(laptop, protocol.RunCall).ID, Outcome: secret})
	logged[*event.TurnEnd](laptop, 1)
	worker, inbox := h.newWorker(laptop)

	move := protocol.MoveParams{TurnParams: protocol.TurnParams{Conversation: chat, After: 2}, Instance: inbox, Continue: true}
	refused(laptop, protocol.ErrMoveOutdated.Code, protocol.MoveToWorker, move)
	move.After = laptop.lastSeq()
	if err := whilePreparing(laptop, worker, protocol.MoveToWorker, move); err != nil {
		t.Fatal(err)
	}
	do(laptop, protocol.MoveToWorker, move)
	worker.succeed(next(worker, protocol.RunCall).ID)
	never(laptop, protocol.RunCall)
	commit := next(worker, protocol.TaskAsked)
	if listed := do(laptop, protocol.ListConversations, protocol.None{})[0]; listed.Task.State != protocol.TaskWorking {
		t.Errorf("before its commit, the task is %s", listed.Task.State)
	}
	do(worker, protocol.ReportTask, protocol.TaskReport{ID: commit.ID})
	logged[*event.TurnEnd](laptop, 2)
	if output := logged[*event.ToolResult](worker.watch(), 1).Output; strings.Contains(output, "hunter2") {
		t.Errorf("the worker was sent %q", output)
	}

	stored, _, err := h.store.Conversation(chat)
	if err != nil || stored.Owner != worker.id() || stored.WorkspaceID != protocol.InboxID || stored.Task.State != protocol.TaskReady {
		t.Errorf("stored %+v, %v", stored, err)
	}
}

func TestAWorkersCommitIsHeardBehindItsReportOfAMode(t *testing.T) {
	h := newHost(t, streams(make(chan string)))
	phone := h.pair(store.Ordinary).watch()
	worker, inbox := h.newWorker(phone)
	first := message("1")
	first.Start.Instance = inbox
	if err := whilePreparing(phone, worker, protocol.Send, first); err != nil {
		t.Fatal(err)
	}
	do(phone, protocol.Stop, protocol.StopParams{ID: chat})
	commit := next(worker, protocol.TaskAsked)
	reported := make(chan error)
	go func() {
		_, err := client.Call(t.Context(), worker.Client, protocol.SetMode, protocol.ConversationMode{Conversation: chat, Mode: event.ModeAuto})
		reported <- err
	}()
	do(worker, protocol.Ping, protocol.PingParams{NextMillis: 60_000})
	do(worker, protocol.ReportTask, protocol.TaskReport{ID: commit.ID, Remark: protocol.ErrNotTask})
	logged[*event.Notice](phone, 1)
	if err := <-reported; err != nil {
		t.Error(err)
	}
}

func TestAWorkerRunsOnlySoManyTasksAtOnce(t *testing.T) {
	var steps []scripted.Step
	for range protocol.MaxTasksAtOnce {
		steps = append(steps, runsCommand)
	}
	h := newHost(t, steps...)
	phone := h.pair(store.Ordinary)
	worker, inbox := h.newWorker(phone)
	for n := range protocol.MaxTasksAtOnce + 1 {
		first := message("1")
		first.Conversation, first.Start.Instance = fmt.Sprint("conversation-", n), inbox
		err := whilePreparing(phone, worker, protocol.Send, first)
		if isRefused := err != nil && strings.Contains(err.Error(), "limit of 16 tasks"); isRefused != (n == protocol.MaxTasksAtOnce) {
			t.Fatalf("task %d: %v", n, err)
		}
	}
}
