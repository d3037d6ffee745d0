package main

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"myai-relay/e2ee"
	"myai-relay/relay/disk"
	"myai-relay/relay/store"
)

func backupCommand(state *stateDir) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE|FOLDER",
		Short: "Save the keys, settings, devices and conversations in one file; the host may be running",
		Example: `  myai-relay backup ~/Backups              a new file in that folder, named by the date
  myai-relay backup ~/Backups/relay.zip`,
		Args:              oneArgument("name the new file or the folder where the backup goes"),
		ValidArgsFunction: completeFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := backupPath(*state, args[0])
			if err != nil {
				return err
			}
			if err := backUp(cmd.Context(), *state, file); disk.IsFull(err) || store.IsDiskFailure(err) {
				return fmt.Errorf("no backup was made (%w): check that the disk of %s has room", err, filepath.Dir(file))
			} else if err != nil {
				return fmt.Errorf("no backup was made: %w", state.explain(err))
			}
			fmt.Printf("Saved %s (%s).\nIt holds the host's keys and every conversation, unencrypted: keep it private.\n", file, formatBytes(disk.Size(file)))
			return nil
		},
	}
}

var completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

func oneArgument(advice string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s: see \"%s --help\"", advice, cmd.CommandPath())
		}
		return nil
	}
}

// backupPath returns the absolute path of a file that is not there yet.
func backupPath(state stateDir, given string) (string, error) {
	if _, err := os.Stat(state.path(databaseFile)); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("no host has run on the state folder %s: name the right one with --state-dir", state)
	}
	file, err := filepath.Abs(given)
	if err != nil {
		return "", err
	}
	if info, _ := os.Stat(file); info != nil && info.IsDir() || given != "" && os.IsPathSeparator(given[len(given)-1]) {
		file = filepath.Join(file, "myai-relay-backup-"+timestamp()+".zip")
	}
	if _, err := os.Lstat(file); err == nil {
		return "", fmt.Errorf("%s exists, and a backup replaces nothing: name a new file, or a folder", file)
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		return "", fmt.Errorf("the folder %s cannot be used (%w): make it, or name another", filepath.Dir(file), cmp.Or(errors.Unwrap(err), err))
	}
	own, _ := filepath.Abs(string(state))
	own, _ = filepath.EvalSymlinks(own)
	if inside, err := filepath.Rel(own, folder); err == nil && filepath.IsLocal(inside) {
		return "", errors.New("a backup in the state folder would be lost with it: choose another place")
	}
	return file, nil
}

// backUp gives the file its name only once it is whole and on the disk.
func backUp(ctx context.Context, state stateDir, file string) error {
	defer state.awaitMaintenance(ctx)()
	if _, _, err := state.keys(e2ee.ReadKey); err != nil { // A restore would refuse it.
		return fmt.Errorf("the host's keys cannot be read: %w", err)
	}
	work, err := os.MkdirTemp(filepath.Dir(file), ".myai-relay-backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := makePrivate(work); err != nil {
		fmt.Printf("Warning: This disk cannot keep the backup from its other users (%v).\n", err)
	}
	partial := filepath.Join(work, "backup.zip")
	err = writeNew(partial, func(to io.Writer) error {
		archive := zip.NewWriter(to)
		err := copyStored(ctx, state, work, func(name string, info fs.FileInfo, content io.Reader) error {
			header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
			header.SetMode(0o600)
			entry, err := archive.CreateHeader(header)
			if err == nil {
				_, err = io.Copy(entry, content)
			}
			return err
		})
		return cmp.Or(err, archive.Close())
	})
	if err != nil {
		return err
	}
	return os.Rename(partial, file)
}

// writeNew makes a private file, and returns once its content is on the disk.
func writeNew(name string, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(write(file), file.Sync(), file.Close())
}

// A fileSink takes one file. Its name is its path in the state folder, with forward slashes.
type fileSink func(name string, info fs.FileInfo, content io.Reader) error

// storedNames lists the entries at the top of a state folder that hold what users stored, and the folders that are not the host's.
func storedNames(state stateDir) (stored, foreign []string, err error) {
	entries, err := os.ReadDir(string(state))
	for _, entry := range entries {
		switch info, _ := os.Stat(state.path(entry.Name())); {
		case info == nil || matchesAny(passing, entry.Name()):
		case info.IsDir() && !slices.Contains(storedFolders, entry.Name()):
			foreign = append(foreign, entry.Name())
		default:
			stored = append(stored, entry.Name())
		}
	}
	return stored, foreign, err
}

// copyStored gives a sink each file that users stored. It follows links, and uses the folder work for its copies of databases.
func copyStored(ctx context.Context, state stateDir, work string, sink fileSink) error {
	stored, foreign, err := storedNames(state)
	if err != nil {
		return err
	}
	for _, name := range foreign {
		fmt.Printf("Left out %s, a folder that the host did not make.\n", printable(state.path(name)))
	}
	c := copier{state, filepath.Join(work, "snapshot.tmp"), sink}
	defer os.Remove(c.snapshot)
	// A log names a picture only once the picture is stored, so the database is taken before all else.
	if err := c.copyDatabase(ctx, databaseFile, store.Check); err != nil {
		return err
	}
	for _, name := range stored {
		if name != databaseFile {
			if err := c.copy(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

type copier struct {
	state    stateDir
	snapshot string
	sink     fileSink
}

// copy passes over what a running host deletes meanwhile.
func (c copier) copy(ctx context.Context, name string) error {
	info, err := os.Stat(c.state.path(name))
	switch {
	case ctx.Err() != nil || matchesAny(passing, name):
		return ctx.Err()
	case err != nil:
	case info.IsDir():
		var entries []fs.DirEntry
		entries, err = os.ReadDir(c.state.path(name))
		for i := 0; i < len(entries) && err == nil; i++ {
			err = c.copy(ctx, path.Join(name, entries[i].Name()))
		}
	case path.Base(name) == "contents.db":
		if err = c.copyDatabase(ctx, name, nil); store.IsDamaged(err) {
			fmt.Printf("Left out %s, which is damaged.\n", c.state.path(name))
			return nil
		}
	case info.Mode().IsRegular():
		err = c.copyFile(name, c.state.path(name))
	}
	if _, missing := os.Stat(c.state.path(name)); errors.Is(missing, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (c copier) copyDatabase(ctx context.Context, name string, check func(context.Context, string) error) error {
	err := store.Snapshot(ctx, c.state.path(name), c.snapshot)
	if err == nil && check != nil {
		err = check(ctx, c.snapshot)
	}
	if err != nil {
		return err
	}
	return c.copyFile(name, c.snapshot)
}

func (c copier) copyFile(name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return c.sink(name, info, file)
}
