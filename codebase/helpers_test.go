package codebase

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

// folderOf indexes files in a temporary folder.
func folderOf(t *testing.T, files map[string]string) *Folder {
	t.Helper()
	dir := t.TempDir()
	writeFiles(t, dir, files)
	return openFolder(t, dir, t.TempDir())
}

func openFolder(t *testing.T, dir, state string) *Folder {
	t.Helper()
	folder, err := OpenFolder(t.Context(), dir, state)
	check(t, err)
	return folder
}

func fileOf(path, text string) File {
	return File{Path: path, Hash: fmt.Sprintf("%x", sha256.Sum256([]byte(text))), Text: text}
}

// pathsOf names each file once, by its best chunk.
func pathsOf(hits []Hit) []string {
	var paths []string
	for _, hit := range hits {
		if !slices.Contains(paths, hit.Path) {
			paths = append(paths, hit.Path)
		}
	}
	return paths
}

func expectPaths(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
