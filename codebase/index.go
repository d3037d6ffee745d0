// Package codebase indexes and searches source code and documents.
//
// A [Folder] searches files on this machine. A [Project] stores and searches the
// files that a client uploaded. Both keep the same index: BM25 over chunks that
// follow declarations and headings. docs/codebase.md describes it.
package codebase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	// segmentBytes is the text that one segment covers. It bounds a builder's memory.
	segmentBytes = 4 << 20
	// fileOverheadBytes is added to each file's size, so that empty files fill a segment too.
	fileOverheadBytes = 256
	// maxSmallSegments is how many segments under half that size may pile up.
	maxSmallSegments = 8
	maxBuilders      = 4
)

// An index is a cache of segments, each of which stands alone. It stores no list
// of the current files: its owner states them, and whatever no segment covers is
// indexed from the owner's texts. So any segment can be lost at any time.
//
// Searches may run at any moment. The methods that change it must not overlap.
type index struct {
	dir string
	// read returns the text of a file, and is called concurrently. A file for which it
	// returns fs.ErrNotExist is left out.
	read func(entry) (string, error)

	mu       sync.RWMutex
	segments []*segment
	files    map[string]filePlace
	totals   totals
}

type filePlace struct {
	segment *segment
	number  int
}

func (p filePlace) file() *indexedFile { return &p.segment.Files[p.number] }

// totals counts what is live. Files without a chunk do not count.
type totals struct {
	files, sourceFiles, chunks, length int64
}

// openIndex loads the segments in dir that cover any of current, and indexes the rest.
func openIndex(ctx context.Context, dir string, current []entry, read func(entry) (string, error)) (*index, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	segments, err := loadSegments(dir)
	if err != nil {
		return nil, err
	}
	x := &index{dir: dir, read: read, segments: segments, files: make(map[string]filePlace, len(current))}
	wanted := make(map[string]entry, len(current))
	for _, file := range current {
		wanted[file.Path] = file
	}
	for _, s := range segments {
		for number, file := range s.Files {
			if wanted[file.Entry.Path] == file.Entry {
				x.adoptLocked(filePlace{s, number})
			}
		}
	}
	return x, x.update(ctx, current, nil)
}

// loadSegments deletes those that cannot be read.
func loadSegments(dir string) ([]*segment, error) {
	names, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	segments := make([]*segment, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() (err error) {
			path := filepath.Join(dir, name.Name())
			if segments[i], err = loadSegment(path); err != nil {
				return os.RemoveAll(path)
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(segments, func(s *segment) bool { return s == nil }), err
}

// update drops the removed paths, and indexes those of files that are new or changed.
func (x *index) update(ctx context.Context, files []entry, removed []string) error {
	x.mu.Lock()
	for _, path := range removed {
		x.dropLocked(path)
	}
	x.mu.Unlock()
	var changed []entry
	for _, file := range files {
		if place, known := x.files[file.Path]; !known || place.file().Entry != file {
			changed = append(changed, file)
		}
	}
	if err := x.build(ctx, changed); err != nil {
		return err
	}
	return x.rebuild(ctx, x.untidySegments())
}

// purge rewrites every segment that still holds the terms of a dropped file.
func (x *index) purge(ctx context.Context) error {
	whole := func(s *segment) bool { return s.liveFiles == len(s.Files) }
	return x.rebuild(ctx, slices.DeleteFunc(slices.Clone(x.segments), whole))
}

// untidySegments returns those that are mostly dead, and small ones once there are many.
func (x *index) untidySegments() []*segment {
	var untidy, small []*segment
	for _, s := range x.segments {
		if s.liveFiles*2 < len(s.Files) {
			untidy = append(untidy, s)
		} else if s.liveBytes < segmentBytes/2 {
			small = append(small, s)
		}
	}
	if len(small) <= maxSmallSegments {
		return untidy
	}
	// Merging only segments of like size keeps a save from rewriting a large one each time.
	slices.SortFunc(small, func(a, b *segment) int { return cmp.Compare(a.liveBytes, b.liveBytes) })
	var merged int64
	for i, s := range small {
		if i >= maxSmallSegments/2 && s.liveBytes > merged {
			break
		}
		untidy = append(untidy, s)
		merged += s.liveBytes
	}
	return untidy
}

// rebuild merges segments by indexing their live files again, then deletes every dead segment.
func (x *index) rebuild(ctx context.Context, segments []*segment) error {
	var files []entry
	for _, s := range segments {
		for number, live := range s.live {
			if live {
				files = append(files, s.Files[number].Entry)
			}
		}
	}
	err := x.build(ctx, files)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.segments = slices.DeleteFunc(x.segments, func(s *segment) bool {
		if s.liveFiles == 0 {
			err = errors.Join(err, os.RemoveAll(s.path))
		}
		return s.liveFiles == 0
	})
	return err
}

// build indexes files in parallel. Each segment is searchable as soon as it is made.
func (x *index) build(ctx context.Context, files []entry) error {
	batches := make(chan []entry, len(files))
	start, size := 0, int64(0)
	for i, file := range files {
		if size += file.Size + fileOverheadBytes; size >= segmentBytes || i == len(files)-1 {
			batches <- files[start : i+1]
			start, size = i+1, 0
		}
	}
	close(batches)
	group, ctx := errgroup.WithContext(ctx)
	for range min(len(batches), runtime.GOMAXPROCS(0), maxBuilders) {
		group.Go(func() error {
			b := newBuilder()
			for batch := range batches {
				if err := x.buildSegment(ctx, b, batch); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (x *index) buildSegment(ctx context.Context, b *builder, files []entry) error {
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if text, err := x.read(file); err == nil {
			b.add(file, text)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("read %s: %w", file.Path, err)
		}
	}
	s := b.finish()
	if err := s.save(x.dir); err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	x.adopt(s, files)
	return nil
}

// adopt makes a segment searchable, in the place of some files.
func (x *index) adopt(s *segment, replaced []entry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, file := range replaced {
		x.dropLocked(file.Path)
	}
	x.segments = append(x.segments, s)
	for number := range s.Files {
		x.adoptLocked(filePlace{s, number})
	}
}

func (x *index) adoptLocked(place filePlace) {
	path := place.file().Entry.Path
	x.dropLocked(path)
	x.files[path] = place
	x.countLocked(place, 1)
}

func (x *index) dropLocked(path string) {
	if place, known := x.files[path]; known {
		delete(x.files, path)
		x.countLocked(place, -1)
	}
}

func (x *index) countLocked(place filePlace, sign int64) {
	s, file := place.segment, place.file()
	s.live[place.number] = sign > 0
	s.liveFiles += int(sign)
	s.liveBytes += sign * (file.Entry.Size + fileOverheadBytes)
	chunks := int64(file.EndChunk - file.FirstChunk)
	x.totals.files += sign * min(chunks, 1)
	if file.Kind == kindSource {
		x.totals.sourceFiles += sign * min(chunks, 1)
	}
	x.totals.chunks += sign * chunks
	x.totals.length += sign * int64(file.Length)
}
