package codebase

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

// A corpus is held in memory. A file's version is its text.
type corpus struct {
	files map[string]entry
	reads atomic.Int64
}

func (c *corpus) read(file entry) (string, error) {
	c.reads.Add(1)
	return file.Version, nil
}

func (c *corpus) set(path, text string) entry {
	c.files[path] = entry{path, text, int64(len(text))}
	return c.files[path]
}

func (c *corpus) open(t *testing.T, dir string) *index {
	x, err := openIndex(t.Context(), dir, slices.Collect(maps.Values(c.files)), c.read)
	check(t, err)
	return x
}

func damage(t *testing.T, r *rapid.T, path string) {
	data, err := os.ReadFile(path)
	check(t, err)
	at := rapid.IntRange(0, len(data)-1).Draw(r, "at")
	if data[at] ^= 1; rapid.Bool().Draw(r, "truncate") {
		data = data[:at]
	}
	check(t, os.WriteFile(path, data, 0o600))
}

func TestAnIndexWithAnyHistoryRanksLikeAFreshOne(t *testing.T) {
	path := rapid.Custom(func(r *rapid.T) string { return fmt.Sprintf("f%d.go", rapid.IntRange(0, 14).Draw(r, "file")) })
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"red ", "green ", "func blueSky() {\n", strings.Repeat("x\n", 30)}), 0, 8)
	rapid.Check(t, func(r *rapid.T) {
		c, dir := &corpus{files: map[string]entry{}}, t.TempDir()
		x := c.open(t, dir)
		r.Repeat(map[string]func(*rapid.T){
			"save": func(r *rapid.T) {
				file := c.set(path.Draw(r, "path"), strings.Join(pieces.Draw(r, "text"), ""))
				check(t, x.update(t.Context(), []entry{file}, nil))
			},
			"delete": func(r *rapid.T) {
				removed := path.Draw(r, "path")
				delete(c.files, removed)
				check(t, x.update(t.Context(), nil, []string{removed}))
			},
			"restart": func(r *rapid.T) {
				if len(x.segments) > 0 && rapid.Bool().Draw(r, "damaged") {
					damage(t, r, x.segments[0].path)
				}
				x = c.open(t, dir)
			},
		})
		question := "red green sky f3"
		if got, want := x.search(question, 5), c.open(t, t.TempDir()).search(question, 5); !reflect.DeepEqual(got, want) {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestRestartingReadsOnlyWhatChanged(t *testing.T) {
	c, dir := &corpus{files: map[string]entry{}}, t.TempDir()
	for i := range 50 {
		c.set(fmt.Sprint(i), "some text")
	}
	c.open(t, dir)
	c.set("7", "other words")
	c.reads.Store(0)
	expectPaths(t, pathsOf(c.open(t, dir).search("words", 5)), "7")
	if reads := c.reads.Load(); reads != 1 {
		t.Errorf("read %d files, want 1", reads)
	}
}

func TestManySavesLeaveFewSegmentsAndLittleRework(t *testing.T) {
	const saves = 500
	c, dir := &corpus{files: map[string]entry{}}, t.TempDir()
	x := c.open(t, dir)
	for i := range saves {
		check(t, x.update(t.Context(), []entry{c.set(fmt.Sprint(i), "some text")}, nil))
	}
	stored, err := os.ReadDir(dir)
	check(t, err)
	if len(stored) > maxSmallSegments+1 || c.reads.Load() > 10*saves {
		t.Errorf("%d segments after %d reads", len(stored), c.reads.Load())
	}
}
