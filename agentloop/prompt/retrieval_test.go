package prompt

import (
	"encoding/json"
	"strings"
	"testing"

	"myai-relay/agentloop/event"
)

func TestOnlyTheNewestCopyIsNotRepeated(t *testing.T) {
	const one, two = "a = 1\nb = 1\n", "a = 2\nb = 1\n"
	whole := func(text string) event.Chunk {
		return event.Chunk{Source: event.Source{Path: "a.py", Start: 1, End: strings.Count(text, "\n")}, Text: text, Whole: true}
	}
	shown := func(text string) []event.Payload {
		return []event.Payload{&event.User{Text: "Why?"}, &event.Retrieval{Chunks: []event.Chunk{whole(text)}}, &event.Assistant{Text: "So.", Saw: 99}}
	}
	called := func(tool, path, output string) []event.Payload {
		call := event.Call{ID: "1", Name: tool, Args: json.RawMessage(`{"path":"` + path + `"}`)}
		return []event.Payload{&event.Assistant{Calls: []event.Call{call}, Saw: 99}, &event.ToolResult{Call: "1", Outcome: event.Outcome{Output: output}}}
	}
	attached := []event.Payload{&event.User{Attachments: []event.Attachment{{Name: "a.py", Text: "\uFEFFa = 1\r\nb = 1\r\n"}}}}
	for name, c := range map[string]struct {
		history  [][]event.Payload
		repeated bool
	}{
		"unchanged":              {[][]event.Payload{shown(one), called("read_file", "b.py", two)}, false},
		"changed and back":       {[][]event.Payload{shown(one), shown(two)}, true},
		"cut at its end":         {[][]event.Payload{shown(one + "c = 1\n")}, true},
		"read since":             {[][]event.Payload{shown(two), called("read_file", "./a.py", one)}, false},
		"read while it differed": {[][]event.Payload{shown(one), called("read_file", "a.py", two)}, true},
		"edited, then undone":    {[][]event.Payload{shown(one), called("edit_file", "a.py", "Edited.")}, true},
		"attached":               {[][]event.Payload{attached}, false},
	} {
		events := []event.Event{{Seq: 1, Payload: &event.Start{}}}
		for _, payloads := range c.history {
			for _, payload := range payloads {
				events = append(events, event.Event{Seq: int64(len(events) + 1), Payload: payload})
			}
		}
		var log Transcript
		log.CatchUp(events)
		if repeated := len(log.WithoutRepeats([]event.Chunk{whole(one)}, 8192)) == 1; repeated != c.repeated {
			t.Errorf("%s: repeated is %v", name, repeated)
		}
	}
}
