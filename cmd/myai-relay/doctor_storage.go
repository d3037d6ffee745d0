package main

import (
	"context"
	"errors"
	"io/fs"

	"myai-relay/relay/disk"
	"myai-relay/relay/store"
)

// lowDiskBytes is less room than one large attachment takes.
const lowDiskBytes = 200 << 20

// checkStorage has nothing to say before the host's first start.
func checkStorage(ctx context.Context, state stateDir) []finding {
	path := state.path(databaseFile)
	err := store.Check(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	database := found(fine, "database", "%s is sound, and takes %s.", databaseFile, formatBytes(disk.Size(path)+disk.Size(path+"-wal")))
	if err != nil {
		database = failure("database", state.explain(err))
	}
	free, err := disk.Free(string(state))
	switch {
	case err != nil:
		return []finding{database}
	case free < lowDiskBytes:
		return []finding{database, found(caution, "disk", "Only %s is free: %s.", formatBytes(free), state.whatToFree())}
	}
	return []finding{database, found(fine, "disk", "%s is free.", formatBytes(free))}
}
