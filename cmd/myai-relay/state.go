package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"myai-relay/e2ee"
	"myai-relay/relay/client"
	"myai-relay/relay/store"
)

// The files of the state folder.
const (
	configFile   = "config.toml"
	hostKeyFile  = "host.key"
	adminKeyFile = "admin.key"
	databaseFile = "relay.db"
	lockFile     = "host.lock"
	// addressFile tells the subcommands where the running host listens.
	addressFile = "host.address"
)

// A stateDir is the folder that holds all that the host keeps. Whoever can read it is an admin.
type stateDir string

func defaultStateDir() string {
	base, err := os.UserConfigDir()
	if err != nil {
		return "" // create asks for --state-dir.
	}
	return filepath.Join(base, "myai-relay")
}

func (d stateDir) path(name string) string { return filepath.Join(string(d), name) }

// create makes the folder if need be, and closes it to other users.
func (d stateDir) create() error {
	if d == "" {
		return errors.New("this account has no home folder: name a state folder with --state-dir")
	}
	err := os.MkdirAll(string(d), 0o700)
	if err == nil {
		err = os.Chmod(string(d), 0o700)
	}
	if err != nil {
		return fmt.Errorf("cannot use the state folder (%w): choose another with --state-dir", err)
	}
	return nil
}

// lock makes this process the folder's only host.
func (d stateDir) lock() (unlock func(), err error) {
	if err := d.create(); err != nil {
		return nil, err
	}
	lock := flock.New(d.path(lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the state folder (%w): choose another with --state-dir", err)
	}
	if !locked {
		return nil, fmt.Errorf("another host is already running on the state folder %s: use it with \"myai-relay pair\", stop it, or choose another --state-dir", d)
	}
	return func() {
		os.Remove(d.path(addressFile))
		lock.Close()
	}, nil
}

// openStore refuses a database that was emptied. A host makes its key after its database, so the key shows that the folder was used.
func (d stateDir) openStore() (*store.Store, error) {
	if _, err := os.Stat(d.path(hostKeyFile)); err == nil {
		if err := store.CheckLength(d.path(databaseFile)); store.IsDamaged(err) {
			return nil, err
		}
	}
	return store.Open(d.path(databaseFile))
}

// connect reaches the running host as its admin.
func (d stateDir) connect(ctx context.Context) (*client.Client, error) {
	notRunning := fmt.Errorf("no host is running on the state folder %s: start one with \"myai-relay\"", d)
	address, err := os.ReadFile(d.path(addressFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notRunning
	}
	if err != nil {
		return nil, fmt.Errorf("%w: run this as the user who runs the host", err)
	}
	host, admin, err := d.keys(e2ee.ReadKey)
	if err != nil {
		return nil, err
	}
	connection, err := client.Dial(ctx, client.Options{Address: string(address), Host: host.Public, Key: admin})
	if errors.Is(err, e2ee.ErrOlderHost) {
		return nil, errors.New("the running host is older than this myai-relay: stop it, and start it again with this program")
	}
	if errors.Is(err, e2ee.ErrWrongVersion) {
		return nil, errors.New("this myai-relay is older than the running host: update it, or use the program that the host runs")
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return nil, fmt.Errorf("the host at %s does not answer: resume it if it was suspended, else restart it", address)
	}
	if err != nil {
		return nil, notRunning
	}
	return connection, nil
}

func (d stateDir) keys(read func(path string) (e2ee.Key, error)) (host, admin e2ee.Key, err error) {
	if host, err = read(d.path(hostKeyFile)); err == nil {
		admin, err = read(d.path(adminKeyFile))
	}
	return host, admin, err
}
