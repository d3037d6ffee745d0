package codebase

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

const (
	// MaxPaths bounds the attachments of one project.
	MaxPaths = 1000
	// idleTime is how long a project stays in memory after its last use.
	idleTime = 10 * time.Minute

	contentsFolder = "contents"
	indexFolder    = "index"
)

// These refuse a change that would take a project past [MaxPaths] or [MaxFiles].
var (
	ErrTooManyPaths = errors.New("too many attached paths")
	ErrTooManyFiles = errors.New("too many files")
)

// A File is one version of a file. Paths use forward slashes.
type File struct {
	Path string
	// Hash identifies the bytes that Text came from.
	Hash string
	// Text is empty for a file that is known but not searched.
	Text string
}

// A Summary describes a project.
type Summary struct {
	Name  string
	Paths []string
	Files int
	Bytes int64
}

// A Project holds attached paths, the texts of the files under them, and their index.
// Damage to the index is repaired from the texts. Damaged texts are dropped, and
// [Project.Compare] asks for them again. It is safe for concurrent use.
type Project struct {
	store *Store
	key   string
	dir   string

	// inUse is held for reading by every call, and for writing to close the project.
	inUse sync.RWMutex
	mu    sync.Mutex
	open  *openProject
	idle  *time.Timer
	// attaching orders the changes to the record.
	attaching sync.Mutex
}

// Attach adds a file or a folder, or "." for all relative paths, and names the project.
func (p *Project) Attach(name, path string) error {
	p.attaching.Lock()
	defer p.attaching.Unlock()
	r, err := loadRecord(p.dir)
	if err != nil || slices.Contains(r.Paths, path) {
		return err
	}
	if len(r.Paths) == MaxPaths {
		return ErrTooManyPaths
	}
	r = record{p.key, name, append(r.Paths, path)}
	if err := r.save(p.dir); err != nil {
		return err
	}
	return p.use(func(o *openProject) error {
		o.record.Store(&r)
		return nil
	})
}

// Detach removes an attachment, and erases the files that no other covers.
func (p *Project) Detach(ctx context.Context, path string) error {
	p.attaching.Lock()
	defer p.attaching.Unlock()
	r, err := loadRecord(p.dir)
	if err != nil {
		return err
	}
	if r.Paths = slices.DeleteFunc(r.Paths, func(other string) bool { return other == path }); len(r.Paths) == 0 {
		return p.Delete()
	}
	// The record comes last, so that the attachment is there to remove again if this fails.
	return p.use(func(o *openProject) error {
		before := o.record.Swap(&r)
		err := o.eraseUncovered(ctx)
		if err == nil {
			err = r.save(p.dir)
		}
		if err != nil {
			o.record.Store(before)
		}
		return err
	})
}

// Delete erases all of the project.
func (p *Project) Delete() error {
	return p.closeAndRemove(contentsFolder, indexFolder, ".")
}

// Summary is empty for a project without attachments.
func (p *Project) Summary() (s Summary, err error) {
	err = p.use(func(o *openProject) (err error) {
		r := o.record.Load()
		s.Name, s.Paths = r.Name, r.Paths
		s.Files, s.Bytes, err = o.contents.totals()
		return err
	})
	return s, err
}

// Digest returns the attachments, and the SHA-256 of each path and hash in order, each followed by a zero byte.
func (p *Project) Digest() (paths []string, digest string, err error) {
	hash := sha256.New()
	err = p.use(func(o *openProject) error {
		paths = o.record.Load().Paths
		files, err := o.contents.files()
		for _, file := range files {
			_, _ = io.WriteString(hash, file.Path+"\x00"+file.Version+"\x00")
		}
		return err
	})
	return paths, hex.EncodeToString(hash.Sum(nil)), err
}

// Compare takes one page of a manifest: all files after a path, sorted, without their texts.
// It drops the files that the page leaves out, and returns the paths whose texts it lacks.
func (p *Project) Compare(ctx context.Context, after string, page []File, last bool) (missing []string, err error) {
	err = p.use(func(o *openProject) (err error) {
		missing, err = o.compare(ctx, after, page, last)
		return err
	})
	return missing, err
}

// Put stores files and removes others, all or none. It ignores files that are not attached,
// and returns how many the project has. They are indexed in the background, or by the next search.
func (p *Project) Put(ctx context.Context, files []File, removed []string) (count int, err error) {
	err = p.use(func(o *openProject) (err error) {
		count, err = o.put(ctx, files, removed)
		return err
	})
	return count, err
}

// Keep attaches and stores a file that nobody can send again, and so waits until it is on disk.
func (p *Project) Keep(ctx context.Context, file File) error {
	if err := p.Attach("", file.Path); err != nil {
		return err
	}
	return p.use(func(o *openProject) error {
		if _, err := o.put(ctx, []File{file}, nil); err != nil {
			return err
		}
		return o.settle()
	})
}

// Hash returns that of a file, or nothing if the project does not have it.
func (p *Project) Hash(path string) (hash string, err error) {
	err = p.use(func(o *openProject) error {
		file, err := o.contents.file(path)
		hash = file.Version
		return err
	})
	return hash, err
}

// SingleFiles names the files that were attached by themselves, and not with a folder.
func (p *Project) SingleFiles() (files []string, err error) {
	err = p.use(func(o *openProject) error {
		files = nil
		for _, path := range o.record.Load().Paths {
			if file, err := o.contents.file(path); err != nil {
				return err
			} else if file.Version != "" {
				files = append(files, path)
			}
		}
		return nil
	})
	return files, err
}

// Beginning returns the first chunks of a file, with their texts.
func (p *Project) Beginning(path string, limit int) (hits []Hit, err error) {
	err = p.use(func(o *openProject) error {
		x, err := o.catchUp(p.store.ctx)
		if err == nil {
			hits, err = o.withTexts(x.beginning(path, limit))
		}
		return err
	})
	return hits, err
}

// Search returns up to limit chunks with their texts, the best first.
func (p *Project) Search(ctx context.Context, question string, limit int) (hits []Hit, err error) {
	err = p.use(func(o *openProject) (err error) {
		hits, err = o.search(ctx, question, limit)
		return err
	})
	return hits, err
}

// use runs a job, unless nothing is attached. If that meets damage, it runs again on empty contents.
func (p *Project) use(job func(*openProject) error) error {
	err := p.useOnce(job)
	if !isDamage(err) {
		return err
	}
	slog.Warn("Dropping damaged @codebase content, which its client will send again", "folder", p.dir, "error", err)
	if err := p.closeAndRemove(contentsFolder, indexFolder); err != nil {
		return err
	}
	return p.useOnce(job)
}

func (p *Project) useOnce(job func(*openProject) error) error {
	p.inUse.RLock()
	defer p.inUse.RUnlock()
	o, err := p.opened()
	if o == nil {
		return err
	}
	return job(o)
}

// opened returns nil if nothing is attached.
func (p *Project) opened() (*openProject, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.store.ctx.Err(); err != nil {
		return nil, err
	}
	if p.open != nil {
		p.idle.Reset(idleTime)
		return p.open, nil
	}
	r, err := loadRecord(p.dir)
	if len(r.Paths) == 0 {
		return nil, err
	}
	if p.open, err = p.load(r); err != nil {
		return nil, err
	}
	p.idle = time.AfterFunc(idleTime, func() {
		_ = p.closeAndRemove()
		debug.FreeOSMemory()
	})
	return p.open, nil
}

func (p *Project) indexInBackground() {
	ctx := p.store.ctx
	err := p.use(func(o *openProject) error {
		_, err := o.catchUp(ctx)
		return err
	})
	if err != nil && ctx.Err() == nil {
		slog.Warn("Could not index @codebase", "folder", p.dir, "error", err)
	}
}

// closeAndRemove frees the project's memory, then deletes some of its files. The next call opens it again.
func (p *Project) closeAndRemove(names ...string) (err error) {
	p.inUse.Lock()
	defer p.inUse.Unlock()
	if p.open != nil {
		p.idle.Stop()
		err = p.open.close()
		p.open = nil
	}
	if len(names) == 0 {
		return err
	}
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(p.dir, name)); err != nil {
			return err
		}
	}
	return nil
}
