package agentloop

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
	"myai-relay/agentloop/prompt"
)

func TestPromptStaysWithinItsBudget(t *testing.T) {
	const budget = 3800
	start := NewStart("coder", testWorkspace())
	var tools []any
	for _, spec := range start.Tools {
		tools = append(tools, map[string]any{"type": "function", "function": spec.ToolSpec})
	}
	sent, _ := json.Marshal(tools)
	size := len(start.System) + len(sent)
	t.Logf("system prompt %d + %d tools %d = %d characters", len(start.System), len(tools), len(sent), size)
	if size > budget {
		t.Errorf("%d characters is over the budget of %d", size, budget)
	}
}

func TestStartOffersOnlyWhatTheWorkspaceServes(t *testing.T) {
	start := NewStart("", &event.Workspace{Tools: []string{"read_file", "launch_rocket", "grep", "grep"}, ToolSpecs: testWorkspace().ToolSpecs, Instructions: "Use tabs.\n" + strings.Repeat("And more.\n", 5000)})
	wantEqual(t, "tools", toolNames(start.Tools), []string{"read_file", "grep"})
	wantText(t, start.System, "Use tabs.", "cut to fit")
	wantEqual(t, "within the budget", prompt.EstimateTokens(start.System) < 1700, true)
}

func TestOutlineComesOnceAheadOfTheFirstMessage(t *testing.T) {
	start := NewStart("coder", &event.Workspace{Files: []string{"src/", "café.js"}})
	events := []event.Event{{Seq: 1, Payload: start}, {Seq: 2, Payload: &event.User{Text: "One"}}, {Seq: 3, Payload: &event.User{Text: "Two"}}}
	var log prompt.Transcript
	log.CatchUp(events)
	messages := log.Messages(nil)
	wantEqual(t, "messages", []string{messages[1].Text, messages[2].Text, messages[3].Text}, []string{"[Files here include: src/, café.js.]", "One", "Two"})
	wantEqual(t, "system prompt", start.System, NewStart("coder", &event.Workspace{}).System)
}

func TestPlanModeKeepsThePrefix(t *testing.T) {
	w := newWorld(t, calling(commandCall("a")), say("1. Do it"), calling(commandCall("b")), say("Done"))
	w.log(&event.User{Text: "Add a cart", Plan: true})
	w.run(t.Context())
	wantText(t, w.lastRequest().Messages[1].Text, "Add a cart", "Plan mode")
	w.send("Go ahead")
	wantText(t, promptText(w.lastRequest()), "Plan mode is over")
	w.send("Thanks")
	wantEqual(t, "last message", lastMessage(w.lastRequest()).Text, "Thanks")
	wantEqual(t, "plan flags", []bool{w.ran[0].Plan, w.ran[1].Plan}, []bool{true, false})
	w.wantGrowingPrompt()
}

func TestAttachmentsAndUndoReachTheModel(t *testing.T) {
	w := newWorld(t, say("Ok"))
	w.log(&event.Undo{Restored: []string{"a.go"}, Kept: []string{"b.go"}}, &event.User{Text: "Explain", Attachments: []event.Attachment{
		{Name: "café notes.md:1-3", Language: "markdown", Text: "\uFEFF```sh\r\nls\r\n```\r\n"},
		{Name: "manual.pdf", Indexed: true},
	}})
	w.run(t.Context())
	wantText(t, promptText(w.lastRequest()), "undid", "a.go", "Not restored: b.go",
		"café notes.md:1-3\n````markdown\n```sh\nls\n```\n````\n", "manual.pdf. It is too long")
}

func TestPicturesNeedVision(t *testing.T) {
	w := newWorld(t, say("A cat"))
	w.backend.models = append(w.backend.models, event.ModelInfo{Name: "seer", Tools: true, Vision: true})
	w.log(&event.User{Text: "What is it?", Attachments: []event.Attachment{{Name: "cat.png", Image: "abc"}}})
	wantText(t, w.run(t.Context()).Error, "coder cannot see pictures")

	w.log(&event.ModelChange{Model: "seer"})
	w.run(t.Context())
	wantEqual(t, "pictures", lastMessage(w.lastRequest()).Images, [][]byte{[]byte("picture abc")})

	w.log(&event.ModelChange{Model: "coder"})
	wantEqual(t, "end without vision, later", w.send("Thanks").Reason, event.EndAnswered)
	wantEqual(t, "pictures, later", len(w.lastRequest().Messages[1].Images), 0)
}

func chunkOf(path string, lines int) event.Chunk {
	return event.Chunk{Source: event.Source{Path: path, Start: 11, End: 10 + lines}, Text: strings.Repeat("a line of code in "+path+"\n", lines)}
}

func TestRetrievalHasABudgetAndNoRepeats(t *testing.T) {
	w := newWorld(t, calling(readCall("a")), say("Here"))
	w.backend.window = 8192
	w.chunks = []event.Chunk{chunkOf("cart.go", 20), chunkOf("long.go", 500), chunkOf("never.go", 500)}
	w.send("Where is the cart?")
	first := logged[*event.Retrieval](w)[0].Chunks
	wantEqual(t, "chunks", len(first), 2)
	wantEqual(t, "lines of the cut chunk", first[1].End-first[1].Start+1, strings.Count(first[1].Text, "\n"))
	message := w.lastRequest().Messages[1].Text
	wantText(t, message, "cart.go:11-30")
	wantEqual(t, "question comes last", strings.HasSuffix(message, "Where is the cart?"), true)
	wantEqual(t, "within a quarter of the window", prompt.EstimateTokens(message) < 2048, true)

	w.chunks = []event.Chunk{chunkOf("cart.go", 20), chunkOf("tax.go", 5)}
	w.send("And the tax?")
	wantEqual(t, "second retrieval", logged[*event.Retrieval](w)[1].Chunks, w.chunks[1:])
	w.send("Once more?")
	wantEqual(t, "retrievals", len(logged[*event.Retrieval](w)), 2)
	w.wantGrowingPrompt()
}

func TestRetrievalOutlivesTheCompactionThatItCauses(t *testing.T) {
	w := newWorld(t, say(strings.Repeat("a long answer ", 150)))
	w.backend.window = 8192
	for i := range 12 {
		w.chunks = []event.Chunk{chunkOf("cart.go", 20), chunkOf(fmt.Sprint(i, ".go"), 40)}
		w.send("Where is the cart?")
		wantText(t, promptText(w.lastRequest()), "a line of code in cart.go")
	}
	wantEqual(t, "compacted", len(logged[*event.Compaction](w)) > 0, true)
}

func TestSearchCodebase(t *testing.T) {
	searching := calling(call("search_codebase", `{"query":"cart"}`))
	w := newWorld(t, searching, say("None"), searching, say("Here"))
	w.send("Go")
	wantText(t, lastMessage(w.lastRequest()).Text, "Try grep")
	w.chunks = []event.Chunk{chunkOf("cart.go", 3)}
	w.send("Again")
	wantText(t, lastMessage(w.lastRequest()).Text, "cart.go:11-13", "a line of code")
	wantEqual(t, "sources", logged[*event.ToolResult](w)[1].Sources, []event.Source{{Path: "cart.go", Start: 11, End: 13}})
}
