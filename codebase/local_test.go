package codebase

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReindexingForgetsDeletedAndRenamedFiles(t *testing.T) {
	dir, state := t.TempDir(), t.TempDir()
	writeFiles(t, dir, map[string]string{"deleted.go": "apple", "old.go": "apple", "edited.go": "apple"})
	edited, err := os.Stat(filepath.Join(dir, "edited.go"))
	check(t, err)
	expectPaths(t, pathsOf(openFolder(t, dir, state).Search("apple", 9)), "deleted.go", "edited.go", "old.go")

	check(t, os.Remove(filepath.Join(dir, "deleted.go")))
	check(t, os.Rename(filepath.Join(dir, "old.go"), filepath.Join(dir, "new.go")))
	writeFiles(t, dir, map[string]string{"edited.go": "melon"})
	check(t, os.Chtimes(filepath.Join(dir, "edited.go"), edited.ModTime(), edited.ModTime()))
	folder := openFolder(t, dir, state)
	expectPaths(t, pathsOf(folder.Search("apple", 9)), "new.go")
	expectPaths(t, pathsOf(folder.Search("melon", 9)), "edited.go")
}

func TestFolderLeavesOutWhatIsNotWorthOrSafeToSearch(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"kept.js": "needle", ".env.example": "needle", "environment/keys.go": "needle",
		"node_modules/a/b.js": "needle", "deep/.env": "needle", "server.key": "needle", ".ssh/config": "needle",
		"picture.png": "needle\x00", "app.min.js": "needle", "bundle.js": strings.Repeat("needle;", 1000),
		"large.log": strings.Repeat("needle\n", MaxFileBytes/7+1), "state/config.toml": "needle",
	})
	check(t, os.Symlink(dir, filepath.Join(dir, "cycle")))
	folder := openFolder(t, dir, filepath.Join(dir, "state"))
	expectPaths(t, pathsOf(folder.Search("needle", 20)), "environment/keys.go", "kept.js", ".env.example")
	if skipped := folder.Skipped(); len(skipped) != 1 || !strings.Contains(skipped[0].Error(), "large.log is larger than the limit of 2 MiB") {
		t.Errorf("skipped %v", skipped)
	}
}

func TestOpenFolderNamesWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"file": "text"})
	for name, want := range map[string]string{"absent": "does not exist", "file": "is a file"} {
		if _, err := OpenFolder(t.Context(), filepath.Join(dir, name), t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := OpenFolder(ctx, dir, t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestInvalidBytesAfterAByteOrderMarkAreIndexed(t *testing.T) {
	folder := folderOf(t, map[string]string{"a.txt": "\ufeff" + strings.Repeat("\xb0", 2*maxChunkBytes) + " apple"})
	expectPaths(t, pathsOf(folder.Search("apple", 5)), "a.txt")
}
