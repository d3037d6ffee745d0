package codebase

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func openStore(t *testing.T, dir string) *Store {
	store := NewStore(dir, &fakeEmbedder{})
	t.Cleanup(func() { check(t, store.Close()) })
	return store
}

func attached(t *testing.T, store *Store, paths ...string) *Project {
	project := store.Project("key")
	for _, path := range paths {
		check(t, project.Attach("name", path))
	}
	return project
}

func put(t *testing.T, project *Project, files ...File) {
	t.Helper()
	_, err := project.Put(t.Context(), files, nil)
	check(t, err)
}

func found(t *testing.T, project *Project, question string) []string {
	t.Helper()
	hits, err := project.Search(t.Context(), question, 20)
	check(t, err)
	return slices.Sorted(slices.Values(pathsOf(hits)))
}

func missing(t *testing.T, project *Project, after string, last bool, page ...File) []string {
	t.Helper()
	paths, err := project.Compare(t.Context(), after, page, last)
	check(t, err)
	return paths
}

// eachFile passes every file under dir to edit, and stores what that returns.
func eachFile(t *testing.T, dir string, edit func(path string, data []byte) []byte) {
	check(t, filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		check(t, err)
		if edited := edit(path, data); edited != nil {
			return os.WriteFile(path, edited, 0o600)
		}
		return nil
	}))
}

func TestAProjectOutlastsARestartAndReturnsText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	store := openStore(t, dir)
	put(t, attached(t, store, "src"), fileOf("src/a.go", "\nfunc apple() {}\n"), fileOf("srcs/b.go", "apple"))
	check(t, store.Close())

	hits, err := openStore(t, dir).Project("key").Search(t.Context(), "apple", 5)
	check(t, err)
	if len(hits) != 1 || hits[0].Path != "src/a.go" || hits[0].Start != 2 || hits[0].Text != "func apple() {}" {
		t.Errorf("got %+v", hits)
	}
}

func TestAManifestAsksOnlyForWhatIsLacking(t *testing.T) {
	project := attached(t, openStore(t, t.TempDir()), ".")
	same := fileOf("same", "fruit pear")
	put(t, project, fileOf("a-renamed", "fruit apple"), fileOf("deleted", "fruit fig"), fileOf("edited", "fruit kiwi"), same, fileOf("zz", "fruit lime"))

	expectPaths(t, missing(t, project, "", false, fileOf("edited", "fruit plum")), "edited")
	expectPaths(t, missing(t, project, "edited", true, fileOf("new", "fruit date"), same, fileOf("z-renamed", "fruit apple")), "new")
	expectPaths(t, found(t, project, "fruit"), "same", "z-renamed")
}

func TestTextsFollowTheirFilesThroughAnyChanges(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		store := NewStore(t.TempDir(), &fakeEmbedder{})
		defer store.Close()
		project, want := attached(t, store, "."), map[string]string{}
		paths, texts := rapid.SampledFrom([]string{"a", "b", "c"}), rapid.SampledFrom([]string{"", "apple", "pear"})
		for range 6 {
			files := rapid.MapOf(paths, texts).Draw(r, "files")
			var page []File
			for _, path := range slices.Sorted(maps.Keys(files)) {
				page = append(page, fileOf(path, files[path]))
			}
			switch rapid.IntRange(0, 2).Draw(r, "kind") {
			case 0:
				lacking := missing(t, project, "", true, page...)
				page = slices.DeleteFunc(page, func(file File) bool { return !slices.Contains(lacking, file.Path) })
				clear(want)
			case 1:
				check(t, project.closeAndRemove())
			}
			put(t, project, page...)
			maps.Copy(want, files)
		}
		check(t, project.use(func(o *openProject) error {
			distinct := map[string]bool{"": true}
			for path, text := range want {
				file, _ := o.contents.file(path)
				if got, err := o.contents.text(file); got != text || err != nil {
					r.Errorf("%s holds %q, %v; want %q", path, got, err, text)
				}
				distinct[text] = true
			}
			var kept int
			err := o.contents.db.QueryRow(`SELECT count(*) FROM texts`).Scan(&kept)
			if kept != len(distinct)-1 {
				r.Errorf("%d texts are kept for %v", kept, want)
			}
			return err
		}))
	})
}

func TestRemovedContentLeavesTheDisk(t *testing.T) {
	dir := t.TempDir()
	project := attached(t, openStore(t, dir), "public", "private", "private/shared.go")
	put(t, project, fileOf("public/a.go", "common"), fileOf("private/b.go", "common zanzibar"), fileOf("private/shared.go", "common too"))
	expectPaths(t, found(t, project, "zanzibar"), "private/b.go")

	check(t, project.Detach(t.Context(), "private"))
	expectPaths(t, found(t, project, "common"), "private/shared.go", "public/a.go")
	hashed := binary.BigEndian.AppendUint64(nil, uint64(hashTerm("zanzibar")))
	eachFile(t, dir, func(path string, data []byte) []byte {
		if bytes.Contains(data, []byte("zanzibar")) || bytes.Contains(data, hashed) || bytes.Contains(data, []byte("b.go")) {
			t.Errorf("%s still holds the detached file", path)
		}
		return nil
	})

	check(t, project.Detach(t.Context(), "public"))
	check(t, project.Detach(t.Context(), "private/shared.go"))
	put(t, project, fileOf("public/late.go", "common"))
	if left, _ := os.ReadDir(dir); len(left) != 0 {
		t.Errorf("left %v", left)
	}
}

func TestDamageIsRepaired(t *testing.T) {
	file := fileOf("a.go", "apple")
	for name, c := range map[string]struct {
		suffix string
		edit   func([]byte) []byte
		lost   bool
	}{
		"index":    {".segment", func(data []byte) []byte { return data[:len(data)/2] }, false},
		"database": {".db", func([]byte) []byte { return bytes.Repeat([]byte("junk"), 5000) }, true},
		"text":     {".db", func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("apple"), []byte("apply")) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			store := openStore(t, dir)
			put(t, attached(t, store, "."), file)
			expectPaths(t, found(t, store.Project("key"), "apple"), "a.go")
			check(t, store.Close())
			eachFile(t, dir, func(path string, data []byte) []byte {
				if strings.HasSuffix(path, c.suffix) {
					return c.edit(data)
				}
				return nil
			})

			project := openStore(t, dir).Project("key")
			if c.lost {
				expectPaths(t, found(t, project, "apple"))
				expectPaths(t, missing(t, project, "", true, file), "a.go")
				put(t, project, file)
			}
			expectPaths(t, found(t, project, "apple"), "a.go")
		})
	}
}

func TestASearchSeesEveryEarlierPutAmidOthers(t *testing.T) {
	project := attached(t, openStore(t, t.TempDir()), ".", "other")
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for round := range 15 {
				path, word := fmt.Sprint("file", writer), fmt.Sprint(100*writer+round+1000)
				put(t, project, fileOf(path, word))
				expectPaths(t, found(t, project, word), path)
			}
		})
	}
	check(t, project.Detach(t.Context(), "other"))
	check(t, project.closeAndRemove())
	writers.Wait()
}

func TestTheHostKeepsNoTextOfExcludedFiles(t *testing.T) {
	for _, path := range []string{".env", "a/node_modules/b/c.js", "/other/root/id_rsa", "Cargo.lock"} {
		if IndexableText(path, []byte("text")) != "" {
			t.Errorf("%s is kept", path)
		}
	}
	if got := IndexableText("/other/root/venv.py", []byte("a\r\n")); got != "a\n" {
		t.Errorf("got %q", got)
	}
}

func TestACancelledSearchDoesNotWaitForIndexing(t *testing.T) {
	project := attached(t, openStore(t, t.TempDir()), ".")
	check(t, project.use(func(o *openProject) error {
		check(t, o.indexing.Acquire(t.Context(), 1))
		defer o.indexing.Release(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := o.search(ctx, "apple", 5); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		return nil
	}))
}

func FuzzADamagedIndexStillAnswers(f *testing.F) {
	f.Add(uint(0), []byte{0xff})
	f.Add(uint(300), []byte("junk in the middle"))
	f.Add(uint(1<<20), make([]byte, 4096))
	f.Fuzz(func(t *testing.T, at uint, junk []byte) {
		dir := t.TempDir()
		store := openStore(t, dir)
		put(t, attached(t, store, "."), fileOf("a.go", "apple"))
		expectPaths(t, found(t, store.Project("key"), "apple"), "a.go")
		check(t, store.Close())
		eachFile(t, dir, func(path string, data []byte) []byte {
			if !strings.HasSuffix(path, ".segment") {
				return nil
			}
			start := int(at % uint(len(data)))
			return slices.Replace(data, start, min(start+len(junk), len(data)), junk...)
		})
		expectPaths(t, found(t, openStore(t, dir).Project("key"), "apple"), "a.go")
	})
}
