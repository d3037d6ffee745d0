package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"myai-relay/agentloop/problem"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
)

const (
	// maintenanceLockFile is held alone by a restore or a repair. A backup and a starting host wait for it.
	maintenanceLockFile = "maintenance.lock"
	lockPollInterval    = 50 * time.Millisecond
	// pauseTimeout is how long a running host may take to stop, and then to come back.
	pauseTimeout = 30 * time.Second
)

// errPaused ends a run of the host, which starts again once the maintenance is over.
var errPaused = errors.New("paused for maintenance")

func timestamp() string { return time.Now().Format("2006-01-02-150405") }

// awaitMaintenance returns once no restore or repair is at work. None can begin until release is called.
func (d stateDir) awaitMaintenance(ctx context.Context) (release func()) {
	lock := flock.New(d.path(maintenanceLockFile))
	_, _ = lock.TryRLockContext(ctx, lockPollInterval) // Where the file cannot be made, nobody holds it.
	return func() { lock.Close() }
}

// A maintenance is a restore or a repair. It prepares files in a staging folder, then puts them in place.
type maintenance struct {
	state, staging stateDir
	// unlockHost is set once no host can run. wasRunning says that one paused.
	unlockHost func()
	wasRunning bool
}

// maintain runs work as the only maintenance. A host that paused for it goes on afterwards, whatever happens.
func (d stateDir) maintain(ctx context.Context, work func(*maintenance) error) error {
	if err := d.create(); err != nil {
		return err
	}
	lock := flock.New(d.path(maintenanceLockFile))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("a backup, a restore or a repair is already at work on this state folder: try again once it has finished")
	}
	m := &maintenance{state: d, staging: stateDir(d.path(stagingFolder))}
	err := os.RemoveAll(string(m.staging)) // An earlier maintenance may have been killed.
	if err == nil {
		err = m.staging.create()
	}
	if err == nil {
		err = work(m)
	}
	os.RemoveAll(string(m.staging))
	if m.unlockHost != nil {
		m.unlockHost()
	}
	lock.Close()
	if err != nil || !m.wasRunning {
		return err
	}
	if poll(ctx, func() error { return d.ping(ctx) }) != nil {
		return errors.New("the host paused for this, and has not come back: see what it printed, and start it again")
	}
	fmt.Println("The host is running again.")
	return nil
}

func (d stateDir) ping(ctx context.Context) error {
	_, err := ask(ctx, d, protocol.Ping, protocol.PingParams{})
	return err
}

// poll repeats attempt until it succeeds, for at most pauseTimeout.
func poll(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(pauseTimeout)
	for {
		err := attempt()
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(lockPollInterval)
	}
}

// pauseHost has a running host let go of the state folder, and keeps any host away until the maintenance ends.
func (m *maintenance) pauseHost(ctx context.Context) error {
	lock := func() (err error) {
		m.unlockHost, err = m.state.lock()
		return err
	}
	if lock() == nil {
		return nil
	}
	host, err := m.state.connect(ctx)
	if err == nil {
		defer host.Close()
		// The host may hang up before its answer is out.
		if _, err = client.Call(ctx, host, protocol.PauseHost, protocol.None{}); !problem.Is(err, protocol.ErrUnknownMethod.Code) {
			err = poll(ctx, lock)
		}
	}
	if err != nil {
		return errors.New("the running host did not pause, so nothing was changed: stop the host, then run this again")
	}
	m.wasRunning = true
	return nil
}

// install moves what is staged into the state folder. What it replaces, and the other named
// entries, first move to a new folder, whose path it returns unless there were none.
func (m *maintenance) install(keptPrefix string, others ...string) (string, error) {
	staged, err := os.ReadDir(string(m.staging))
	if err != nil {
		return "", err
	}
	name, err := os.MkdirTemp(string(m.state), keptPrefix+timestamp()+"-")
	if err != nil {
		return "", err
	}
	kept := stateDir(name)
	var out, in [][2]string
	leaving := append([]string{databaseFile + "-wal", databaseFile + "-shm"}, others...)
	for _, entry := range staged {
		leaving = append(leaving, entry.Name())
		in = append(in, [2]string{m.staging.path(entry.Name()), m.state.path(entry.Name())})
	}
	slices.Sort(leaving)
	for _, name := range slices.Compact(leaving) {
		if _, err := os.Lstat(m.state.path(name)); !errors.Is(err, fs.ErrNotExist) {
			out = append(out, [2]string{m.state.path(name), kept.path(name)})
		}
	}
	err = renameAll(append(out, in...))
	if os.Remove(string(kept)) == nil { // It goes only if it is empty.
		kept = ""
	}
	// The index of messages describes the database that has gone.
	for _, suffix := range []string{"", "-wal", "-shm"} {
		os.Remove(m.state.path("search.db" + suffix))
	}
	return string(kept), err
}

// renameAll takes back the renames that it has made if one fails.
func renameAll(renames [][2]string) error {
	for i, rename := range renames {
		if err := os.Rename(rename[0], rename[1]); err != nil {
			for _, made := range slices.Backward(renames[:i]) {
				err = errors.Join(err, os.Rename(made[1], made[0]))
			}
			return err
		}
	}
	return nil
}
