// Package ports finds addresses for tests.
package ports

import (
	"io"
	"net"
)

// Unused returns a loopback address at which nothing listens. For a minute the
// system gives its port only to a server that asks for it by number, because a
// closed connection lingers on it.
func Unused() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	address := listener.Addr().String()
	client := must(net.Dial("tcp", address))
	defer client.Close()
	must(listener.Accept()).Close() // The side that closes first is the one that lingers.
	must(io.ReadAll(client))
	return address
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
