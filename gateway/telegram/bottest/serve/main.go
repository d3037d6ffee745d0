// Command serve runs the stand-in Bot API on loopback, for tests in other
// languages. It prints its address, and is steered through /update, /fault and /state.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"myai-relay/gateway/telegram/bottest"
)

func main() {
	server := bottest.New(time.Second)
	http.Handle("/", server)
	http.Handle("POST /update", taking(server.Push))
	http.Handle("POST /fault", taking(server.Fail))
	http.HandleFunc("GET /state", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(server.State()) })

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s %s\n", listener.Addr(), bottest.Token)
	log.Fatal(http.Serve(listener, nil))
}

func taking[T any](use func(T)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var value T
		if err := json.NewDecoder(r.Body).Decode(&value); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		use(value)
	}
}
