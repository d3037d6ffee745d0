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
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"myai-relay/e2ee"
	"myai-relay/relay/store"
)

var errNotBackup = errors.New("it is not a whole backup of myai-relay")

func restoreCommand(state *stateDir) *cobra.Command {
	return &cobra.Command{
		Use:               "restore BACKUP",
		Short:             "Put a backup in place, and keep what it replaces; the host may be running",
		Example:           "  myai-relay restore ~/Backups/relay.zip",
		Args:              oneArgument("name a file that \"myai-relay backup\" wrote, or a copy of a state folder"),
		ValidArgsFunction: completeFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return state.maintain(ctx, func(m *maintenance) error {
				switch err := m.stage(ctx, args[0]); {
				case store.IsDiskFailure(err):
					return fmt.Errorf("nothing was restored: %w", state.explain(err))
				case err != nil:
					return fmt.Errorf("nothing was restored from %s: %w", args[0], err)
				}
				return m.restore(ctx)
			})
		},
	}
}

// stage unpacks a backup, and checks that a host can run on it.
func (m *maintenance) stage(ctx context.Context, backup string) error {
	info, err := os.Stat(backup)
	if err != nil {
		return errors.Unwrap(err)
	}
	switch {
	case info.IsDir():
		err = copyStored(ctx, stateDir(backup), string(m.staging), m.stageFile)
	case info.Mode().IsRegular():
		err = m.unzip(ctx, backup)
	default:
		return errors.New("it is a pipe or a device: save the backup as a file, and restore that file")
	}
	if err == nil {
		err = store.Check(ctx, m.staging.path(databaseFile))
	}
	if err == nil {
		_, _, err = m.staging.keys(e2ee.ReadKey)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return errNotBackup
	}
	if store.IsDamaged(err) {
		return fmt.Errorf("its copy of %s is damaged (%w), so use another backup", databaseFile, err)
	}
	if err != nil {
		return err
	}
	if _, err := loadConfig(m.staging, new(pflag.FlagSet)); err != nil {
		// The staging folder is about to go, so the error must not send the user there.
		reason := strings.ReplaceAll(err.Error(), m.staging.path(configFile), configFile)
		return fmt.Errorf("its settings are faulty (%s): unpack the backup into a folder, correct %s there, and restore that folder", reason, configFile)
	}
	return nil
}

func (m *maintenance) unzip(ctx context.Context, backup string) error {
	archive, err := zip.OpenReader(backup)
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		return errNotBackup
	} else if err != nil {
		return err
	}
	defer archive.Close()
	// Another program's archive may be large, so it is refused before any of it is unpacked.
	if !slices.ContainsFunc(archive.File, func(file *zip.File) bool { return file.Name == databaseFile }) {
		return errNotBackup
	}
	for _, file := range archive.File {
		top, _, nested := strings.Cut(file.Name, "/")
		if _, err := filepath.Localize(strings.TrimSuffix(file.Name, "/")); err != nil || nested && !slices.Contains(storedFolders, top) || matchesAny(passing, top) {
			return errNotBackup
		}
		if file.Mode().IsDir() {
			continue
		}
		content, err := file.Open()
		if err == nil {
			err = cmp.Or(m.stageFile(file.Name, file.FileInfo(), content), content.Close(), ctx.Err())
		}
		if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		} else if err != nil {
			return fmt.Errorf("its copy of %s is damaged (%w), so use another backup", printable(file.Name), err)
		}
	}
	return nil
}

func (m *maintenance) stageFile(name string, _ fs.FileInfo, content io.Reader) error {
	target := m.staging.path(name)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return writeNew(target, func(to io.Writer) error {
		_, err := io.Copy(to, content)
		return err
	})
}

func (m *maintenance) restore(ctx context.Context) error {
	if err := m.pauseHost(ctx); err != nil {
		return err
	}
	database, err := store.Open(m.staging.path(databaseFile))
	if err != nil {
		return err
	}
	err = database.Supersede(m.state.path(databaseFile))
	devices, devicesErr := database.Devices()
	conversations, conversationsErr := database.Conversations()
	if err := cmp.Or(err, devicesErr, conversationsErr, database.Close()); err != nil {
		return err
	}
	stored, _, err := storedNames(m.state)
	if err != nil {
		return err
	}
	// Of the files that the backup lacks, only the host's own give way.
	own := slices.DeleteFunc(stored, func(name string) bool {
		return !slices.Contains(storedFolders, name) && !matchesAny([]string{configFile, "telegram.*"}, name)
	})
	kept, err := m.install(replacedPrefix, own...)
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	fmt.Printf("The backup is in place. Conversations: %d. Paired devices: %d.\n", len(conversations), len(devices))
	if kept != "" {
		fmt.Printf("What it replaced is in %s: restore that folder to go back, or delete it.\n", kept)
		fmt.Println("A device that paired after the backup was made must pair again.")
	}
	return nil
}
