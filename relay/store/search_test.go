package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"myai-relay/agentloop/event"
	"myai-relay/relay/protocol"
	_ "myai-relay/test/seeded"
)

type searched struct {
	*Search
	t     *testing.T
	logs  map[string][]event.Event
	clock int64
}

func newSearched(t *testing.T) *searched {
	store, path := open(t)
	_, err := store.db.Exec("PRAGMA synchronous = OFF")
	check(t, err)
	s := &searched{Search: NewSearch(store, filepath.Join(filepath.Dir(path), "search.db")), t: t, logs: map[string][]event.Event{}}
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *searched) add(conversation string, payloads ...event.Payload) {
	if len(s.logs[conversation]) == 0 {
		payloads = slices.Insert(payloads, 0, event.Payload(&event.Start{}))
	}
	for _, payload := range payloads {
		s.clock++
		ev := event.Event{Seq: int64(len(s.logs[conversation])) + 1, At: s.clock, Payload: payload}
		encoded, err := ev.MarshalJSON()
		check(s.t, err)
		check(s.t, s.store.Append(protocol.Conversation{ID: conversation, UpdatedAt: s.clock}, ev.Seq, []json.RawMessage{encoded}))
		s.logs[conversation] = append(s.logs[conversation], ev)
	}
	s.Changed(conversation)
}

func (s *searched) deleteLog(conversation string) {
	check(s.t, s.store.DeleteConversation(conversation))
	delete(s.logs, conversation)
}

func (s *searched) restart() {
	s.Close()
	s.Search = NewSearch(s.store, s.path)
}

func (s *searched) result(query string) protocol.SearchResult {
	result, err := s.Find(s.t.Context(), query, func(string) bool { return true })
	check(s.t, err)
	return result
}

func (s *searched) expect(query string, want ...string) {
	s.t.Helper()
	var got []string
	for _, hit := range s.result(query).Hits {
		got = append(got, hit.Conversation)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("%q found %q, want %q", query, got, want)
	}
}

func said(text string) *event.User { return &event.User{Text: text} }

func TestSearchIsBlindToCaseAccentsAndSyntax(t *testing.T) {
	s := newSearched(t)
	s.add("a", said("Été à Zürich: projet 2027, au cœur de la Straße"))
	s.add("b", said("Hello"), &event.Assistant{Text: "Call parse_config(), cafe\u0301 or 数据库连接. Привет"})
	for _, query := range []string{"Zürich ", "projet zurich", "ETE", "proj", "coeur", "STRASSE", "à", `"zurich* (projet) -2027:`} {
		s.expect(query, "a")
	}
	for _, query := range []string{"parse_config", "config", "café", "数据库", "привет", "OR"} {
		s.expect(query, "b")
	}
	for _, query := range []string{"", " * ", "zurich hello", "z", "urich", "NEAR(a b)", "\x00\xff"} {
		s.expect(query)
	}
}

func TestSearchReturnsTheLastMatchOfRecentConversationsWithAnExcerpt(t *testing.T) {
	s := newSearched(t)
	for i := range protocol.MaxSearchHits + 1 {
		s.add(fmt.Sprint(i), said("needle"), said(strings.Repeat("avant ", 50)+"the Needle "+strings.Repeat("après ", 50)))
	}
	result := s.result("needle the")
	want := protocol.SearchHit{Conversation: "50", Seq: 3, Excerpt: "…avant avant avant the Needle " + strings.Repeat("après ", 14) + "après…"}
	if len(result.Hits) != protocol.MaxSearchHits || !result.More || result.Hits[0] != want {
		t.Errorf("%d hits, more: %v, first: %+v", len(result.Hits), result.More, result.Hits[0])
	}
	oldest, err := s.Find(t.Context(), "needle", func(id string) bool { return id == "0" })
	if check(t, err); len(oldest.Hits) != 1 || oldest.More {
		t.Errorf("a device that sees one conversation got %+v", oldest)
	}
}

func TestSearchForgetsAnArgumentThatWasReplaced(t *testing.T) {
	s := newSearched(t)
	argue := func(side event.Side, text string) event.Payload {
		return &event.Argument{Debating: event.Debating{Question: 2, Side: side}, Text: text}
	}
	s.add("a", said("Tabs?"), argue(event.SideFor, "first"), argue(event.SideAgainst, "other"), argue(event.SideFor, "second"))
	s.expect("first")
	s.expect("other", "a")
	s.expect("second", "a")
}

func TestADeletedConversationLeavesNoWordInTheIndex(t *testing.T) {
	s := newSearched(t)
	for i := range 40 {
		s.add(fmt.Sprint(i), said(fmt.Sprintf("common word%d", i)))
		if i == 20 {
			s.add("gone", said("common xylophone"))
		}
	}
	s.expect("xylo", "gone")
	if !bytes.Contains(onDisk(t, s.path), []byte("xylophone")) {
		t.Fatal("the test cannot see the word")
	}
	s.deleteLog("gone")
	check(t, s.Forget("gone"))
	if bytes.Contains(onDisk(t, s.path), []byte("xyl")) {
		t.Error("the word is still on the disk")
	}
	s.expect("word39", "39")
}

func TestADamagedIndexIsRebuilt(t *testing.T) {
	s := newSearched(t)
	s.add("a", said("needle"))
	for _, keptBytes := range []int{0, 4096, 5 * 4096} {
		s.expect("needle", "a")
		s.restart()
		data, err := os.ReadFile(s.path)
		check(t, err)
		check(t, os.WriteFile(s.path, append(data[:keptBytes], bytes.Repeat([]byte("x"), len(data)-keptBytes)...), 0o600))
	}
	s.expect("needle", "a")
}

func TestSearchAgreesWithTheLogs(t *testing.T) {
	vocabulary := []string{"alpha", "beta", "gamma"}
	s := newSearched(t)
	rapid.Check(t, func(rt *rapid.T) {
		for range 4 {
			id := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(rt, "conversation")
			switch step := rapid.IntRange(0, 7).Draw(rt, "step"); {
			case step == 0:
				s.restart()
			case step == 1 && s.logs[id] != nil:
				s.deleteLog(id)
				check(t, s.Forget(id))
			case step == 2 && s.logs[id] != nil: // As after a crash, or with a backup put back.
				s.deleteLog(id)
				s.restart()
			case step == 3 && s.logs[id] != nil:
				s.add(id, &event.Rewind{From: rapid.Int64Range(2, int64(len(s.logs[id]))).Draw(rt, "from")})
			default:
				s.add(id, said(rapid.SampledFrom(vocabulary).Draw(rt, "word")))
			}
		}
		for _, word := range vocabulary {
			want, got := map[string]int64{}, map[string]int64{}
			for id, log := range s.logs {
				for _, ev := range event.Visible(log) {
					if searchedText(ev) == word {
						want[id] = ev.Seq
					}
				}
			}
			for _, hit := range s.result(word).Hits {
				got[hit.Conversation] = hit.Seq
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				rt.Fatalf("%s: got %v, want %v", word, got, want)
			}
		}
	})
}
