//go:build unix

package main

import (
	"os/signal"
	"syscall"
)

// A host started with & must get an error when it reads the terminal for an answer, and not be suspended.
func init() { signal.Ignore(syscall.SIGTTIN) }
