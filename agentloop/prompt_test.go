package agentloop

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestPromptStaysWithinItsBudget(t *testing.T) {
	const budget = 3800
	start := NewStart("coder", testWorkspace())
	var tools []any
	for _, spec := range start.Tools {
		tools = append(tools, map[string]any{"type": "function", "function": spec})
	}
	sent, _ := json.Marshal(tools)
	size := len(start.System) + len(sent)
	t.Logf("system prompt %d + %d tools %d = %d characters", len(start.System), len(tools), len(sent), size)
	if size > budget {
		t.Errorf("%d characters is over the budget of %d", size, budget)
	}
}

func TestStartOffersOnlyWhatTheWorkspaceServes(t *testing.T) {
	start := NewStart("", &Workspace{Tools: []string{"grep", "launch_rocket", "read_file"}, Instructions: "Use tabs.\n" + strings.Repeat("And more.\n", 5000)})
	wantEqual(t, "tools", []string{start.Tools[0].Name, start.Tools[1].Name}, []string{"read_file", "grep"})
	wantText(t, start.System, "Use tabs.", "cut to fit")
	wantEqual(t, "within the budget", EstimateTokens(start.System) < maxInstructionTokens+200, true)
}

func TestOutlineComesOnceAheadOfTheFirstMessage(t *testing.T) {
	start := NewStart("coder", &Workspace{Files: []string{"src/", "café.js"}})
	events := []Event{{Seq: 1, Payload: start}, {Seq: 2, Payload: &User{Text: "One"}}, {Seq: 3, Payload: &User{Text: "Two"}}}
	var log transcript
	log.catchUp(events)
	wantEqual(t, "messages", []string{log.entries[0].text, log.entries[1].text, log.entries[2].text}, []string{"[Files here include: src/, café.js. Read a file before you edit it.]", "One", "Two"})
	wantEqual(t, "system prompt", start.System, NewStart("coder", &Workspace{}).System)
}

func TestPlanModeKeepsThePrefix(t *testing.T) {
	w := newWorld(t, calling(commandCall("a")), say("1. Do it"), calling(commandCall("b")), say("Done"))
	w.log(&User{Text: "Add a cart", Plan: true})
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
	w.log(&Undo{Restored: []string{"a.go"}, Kept: []string{"b.go"}}, &User{Text: "Explain", Attachments: []Attachment{
		{Name: "café notes.md:1-3", Language: "markdown", Text: "\uFEFF```sh\r\nls\r\n```\r\n"},
		{Name: "manual.pdf", Indexed: true},
	}})
	w.run(t.Context())
	wantText(t, promptText(w.lastRequest()), "undid", "a.go", "Not restored: b.go",
		"café notes.md:1-3\n````markdown\n```sh\nls\n```\n````\n", "manual.pdf. It is too long")
}

func TestPicturesNeedVision(t *testing.T) {
	w := newWorld(t, say("A cat"))
	w.backend.models = append(w.backend.models, ModelInfo{Name: "seer", Tools: true, Vision: true})
	w.log(&User{Text: "What is it?", Attachments: []Attachment{{Name: "cat.png", Image: "abc"}}})
	wantText(t, w.run(t.Context()).Error, "coder cannot see pictures")

	w.log(&ModelChange{"seer"})
	w.run(t.Context())
	wantEqual(t, "pictures", lastMessage(w.lastRequest()).Images, [][]byte{[]byte("picture abc")})

	w.log(&ModelChange{"coder"})
	wantEqual(t, "end without vision, later", w.send("Thanks").Reason, EndAnswered)
	wantEqual(t, "pictures, later", len(w.lastRequest().Messages[1].Images), 0)
}

func chunkOf(path string, lines int) Chunk {
	return Chunk{Source{path, 11, 10 + lines}, strings.Repeat("a line of code in "+path+"\n", lines)}
}

func TestRetrievalHasABudgetAndNoRepeats(t *testing.T) {
	w := newWorld(t, calling(readCall("a")), say("Here"))
	w.backend.window = 8192
	w.chunks = []Chunk{chunkOf("cart.go", 20), chunkOf("long.go", 500), chunkOf("never.go", 500)}
	w.send("Where is the cart?")
	first := logged[*Retrieval](w)[0].Chunks
	wantEqual(t, "chunks", len(first), 2)
	wantEqual(t, "lines of the cut chunk", first[1].End-first[1].Start+1, strings.Count(first[1].Text, "\n"))
	message := w.lastRequest().Messages[1].Text
	wantText(t, message, "cart.go:11-30")
	wantEqual(t, "question comes last", strings.HasSuffix(message, "Where is the cart?"), true)
	wantEqual(t, "within a quarter of the window", EstimateTokens(message) < 2048, true)

	w.chunks = []Chunk{chunkOf("cart.go", 20), chunkOf("tax.go", 5)}
	w.send("And the tax?")
	wantEqual(t, "second retrieval", logged[*Retrieval](w)[1].Chunks, w.chunks[1:])
	w.send("Once more?")
	wantEqual(t, "retrievals", len(logged[*Retrieval](w)), 2)
	w.wantGrowingPrompt()
}

func TestRetrievalOutlivesTheCompactionThatItCauses(t *testing.T) {
	w := newWorld(t, say(strings.Repeat("a long answer ", 150)))
	w.backend.window = 8192
	for i := range 12 {
		w.chunks = []Chunk{chunkOf("cart.go", 20), chunkOf(fmt.Sprint(i, ".go"), 40)}
		w.send("Where is the cart?")
		wantText(t, promptText(w.lastRequest()), "a line of code in cart.go")
	}
	wantEqual(t, "compacted", len(logged[*Compaction](w)) > 0, true)
}

func TestSearchCodebase(t *testing.T) {
	searching := calling(call("search_codebase", `{"query":"cart"}`))
	w := newWorld(t, searching, say("None"), searching, say("Here"))
	w.send("Go")
	wantText(t, lastMessage(w.lastRequest()).Text, "Try grep")
	w.chunks = []Chunk{chunkOf("cart.go", 3)}
	w.send("Again")
	wantText(t, lastMessage(w.lastRequest()).Text, "cart.go:11-13", "a line of code")
	wantEqual(t, "sources", logged[*ToolResult](w)[1].Sources, []Source{{"cart.go", 11, 13}})
}

func TestClipNamesTheMissingLines(t *testing.T) {
	var text strings.Builder
	for line := 1; line <= 1000; line++ {
		fmt.Fprintf(&text, "line %d\n", line)
	}
	clipped := clip(text.String(), 200, "Ask.")
	var first, last int
	_, mark, _ := strings.Cut(clipped, "[Lines ")
	if _, err := fmt.Sscanf(mark, "%d-%d", &first, &last); err != nil {
		t.Fatal(err)
	}
	wantText(t, clipped, fmt.Sprintf("line %d\n[Lines", first-1), fmt.Sprintf("Ask.]\nline %d\n", last+1), "line 1000\n")
}

func TestClipFitsAndKeepsCharactersWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.String().Draw(t, "text")+rapid.SampledFrom([]string{"", "\n", "é\r\n"}).Draw(t, "end"), 50)
		tokens := rapid.IntRange(30, 300).Draw(t, "tokens")
		clipped := clip(text, tokens, "")
		if !utf8.ValidString(clipped) || EstimateTokens(clipped) > tokens+messageTokens {
			t.Fatalf("%d tokens: %q", EstimateTokens(clipped), clipped)
		}
	})
}
