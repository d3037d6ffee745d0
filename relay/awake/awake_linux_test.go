package awake

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// standIn puts on PATH a systemd-inhibit that refuses the lock on sleep, as
// polkit does to a service. It returns a function that waits for its record.
func standIn(t *testing.T) (await func(want string)) {
	dir := t.TempDir()
	const script = `#!/bin/sh
[ "$1" = --what=idle ] || exit 1
echo held >>"$0.record"
"$4"
echo released >>"$0.record"
`
	program := filepath.Join(dir, "systemd-inhibit")
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func(want string) {
		t.Helper()
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
			record, _ := os.ReadFile(program + ".record")
			if string(record) == want {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("the record is %q, want %q", record, want)
			}
		}
	}
}

func TestLockFollowsTheWork(t *testing.T) {
	await := standIn(t)
	keeper := New(slog.New(slog.DiscardHandler))
	keeper.Set(false)
	keeper.Set(true)
	keeper.Set(true)
	await("held\n")
	keeper.Set(false)
	await("held\nreleased\n")

	keeper.Set(true)
	keeper.Set(false)
	await("held\nreleased\nheld\nreleased\n")
}
