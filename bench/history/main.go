// Command history times the search of messages in 5,000 conversations, through the encrypted link on loopback.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"myai-relay/agentloop/event"
	"myai-relay/e2ee"
	"myai-relay/relay"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

const (
	conversations = 5000
	turns         = 5
	questionWords = 20
	answerWords   = 150
	vocabulary    = 50_000
	runs          = 21
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// word spells the word of a rank. Frequent words are short, as in real text.
func word(rank uint64) string {
	syllables := strings.Fields("ba ché di fo gu ka le mi no pu ra sé ti vo zu an er in or us")
	var spelled strings.Builder
	for rank += 20; rank > 0; rank /= 20 {
		spelled.WriteString(syllables[rank%20])
	}
	return spelled.String()
}

func fill(database *store.Store) {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, vocabulary)
	text := func(count int) string {
		words := make([]string, count)
		for i := range words {
			words[i] = word(ranks.Uint64())
		}
		return strings.Join(words, " ")
	}
	for number := range int64(conversations) {
		payloads := []event.Payload{&event.Start{}}
		for range turns {
			payloads = append(payloads, &event.User{Text: text(questionWords)}, &event.Assistant{Text: text(answerWords)}, &event.TurnEnd{Reason: event.EndAnswered})
		}
		encoded := make([]json.RawMessage, len(payloads))
		for i, payload := range payloads {
			encoded[i] = must(event.Event{Seq: int64(i) + 1, At: number, Payload: payload}.MarshalJSON())
		}
		check(database.Append(protocol.Conversation{ID: fmt.Sprintf("conversation-%d", number), UpdatedAt: number}, 1, encoded))
	}
}

// startHost returns a function that times a search, and one that stops the host.
func startHost(database *store.Store, dir string) (search func(query string) (time.Duration, int), stop func()) {
	hostKey, adminKey := e2ee.GenerateKey(), e2ee.GenerateKey()
	server := must(relay.New(relay.Options{Key: hostKey, AdminKey: adminKey.Public, Store: database, StateDir: dir, Log: slog.Default()}))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener, http.NotFoundHandler()) }()
	ctx := context.Background()
	link := must(client.Dial(ctx, client.Options{Address: "http://" + listener.Addr().String(), Host: hostKey.Public, Key: adminKey}))
	must(client.Call(ctx, link, protocol.Ping, protocol.PingParams{NextMillis: time.Hour.Milliseconds()}))
	return func(query string) (time.Duration, int) {
		began := time.Now()
		result := must(client.Call(ctx, link, protocol.SearchConversations, protocol.SearchParams{Query: query}))
		return time.Since(began).Round(100 * time.Microsecond), len(result.Hits)
	}, server.Close
}

func main() {
	dir := must(os.MkdirTemp("", "myai-history-"))
	defer os.RemoveAll(dir)
	database := must(store.Open(filepath.Join(dir, "relay.db")))
	defer database.Close()
	fill(database)
	fmt.Printf("%d conversations, %d messages, %d words\n", conversations, 2*turns*conversations, conversations*turns*(questionWords+answerWords))

	search, stop := startHost(database, dir)
	indexing, _ := search(word(0))
	stop()
	search, stop = startHost(database, dir)
	defer stop()
	first, _ := search(word(0))
	size := func(name string) int64 { return must(os.Stat(filepath.Join(dir, name))).Size() >> 20 }
	fmt.Printf("Indexing all of it: %v. The first search after a restart: %v.\n", indexing, first)
	fmt.Printf("The database takes %d MiB, and the index %d MiB.\n", size("relay.db"), size("search.db"))

	for _, query := range [][2]string{
		{"A rare word", word(30_000)},
		{"A word of middling frequency", word(500)},
		{"The most frequent word", word(0)},
		{"Its first two letters", word(0)[:2]},
		{"Three frequent words", word(0) + " " + word(1) + " " + word(2)},
		{"A frequent word and a rare one", word(0) + " " + word(30_000)},
		{"A word that no message has", "xylophone"},
	} {
		var hits int
		times := make([]time.Duration, runs)
		for i := range times {
			times[i], hits = search(query[1])
		}
		slices.Sort(times)
		fmt.Printf("%-32s median %7v  slowest %7v  %2d hits  (target 50 ms)\n", query[0], times[runs/2], times[runs-1], hits)
	}
}
