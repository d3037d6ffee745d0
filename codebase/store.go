package codebase

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// A Store keeps projects on disk, each in a folder of its own. A project takes
// memory only while it is in use. It is safe for concurrent use.
type Store struct {
	dir      string
	embedder Embedder
	// ctx ends the work in the background.
	ctx    context.Context
	cancel context.CancelFunc

	mu       sync.Mutex
	projects map[string]*Project
}

// NewStore touches nothing until a project is used.
func NewStore(dir string, embedder Embedder) *Store {
	ctx, cancel := context.WithCancel(context.Background())
	return &Store{dir: dir, embedder: embedder, ctx: ctx, cancel: cancel, projects: map[string]*Project{}}
}

// Project returns the project that any text names. It is empty until something is attached.
func (s *Store) Project(key string) *Project {
	return s.project(key, filepath.Join(s.dir, folderName(key)))
}

// ProjectIn returns a project that lives in a folder of the caller's. [Store.Keys] does not name it.
func (s *Store) ProjectIn(dir string) *Project { return s.project("", dir) }

func (s *Store) project(key, dir string) *Project {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.projects[dir] == nil {
		s.projects[dir] = &Project{store: s, key: key, dir: dir}
	}
	return s.projects[dir]
}

// Keys names the projects that have attachments.
func (s *Store) Keys() ([]string, error) {
	folders, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var keys []string
	for _, folder := range folders {
		if r, err := loadRecord(filepath.Join(s.dir, folder.Name())); err == nil && len(r.Paths) > 0 {
			keys = append(keys, r.Key)
		}
	}
	return keys, err
}

// Close waits for calls in progress. Later ones fail.
func (s *Store) Close() error {
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, p := range s.projects {
		err = errors.Join(err, p.closeAndRemove())
	}
	return err
}
