package codebase

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// indexDelay lets the batches of an upload gather, so that they fill whole segments.
const indexDelay = 250 * time.Millisecond

// An openProject is a project in memory. Changes go to its contents at once, and its index follows.
type openProject struct {
	dir        string
	record     atomic.Pointer[record]
	contents   *contents
	embeddings *embeddings
	// lifetime ends when the project closes.
	lifetime   context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	// changing orders the changes to contents, and guards the fields below it.
	changing sync.Mutex
	count    int
	// pending holds the changes that the index has not seen. A removed path has the zero entry.
	pending   map[string]entry
	indexSoon *time.Timer

	// indexing guards index, which is nil until it is needed. It is no mutex, so that a stopped turn need not wait for a rebuild.
	indexing *semaphore.Weighted
	index    *index
}

func (p *Project) load(r record) (*openProject, error) {
	dir := p.dir
	if err := os.MkdirAll(filepath.Join(dir, contentsFolder), 0o700); err != nil {
		return nil, err
	}
	c, err := openContents(filepath.Join(dir, contentsFolder, "contents.db"))
	if err != nil {
		return nil, err
	}
	o := &openProject{dir: dir, contents: c, embeddings: newEmbeddings(p.store.embedder, c), pending: map[string]entry{}}
	if o.count, _, err = c.totals(); err != nil {
		return nil, errors.Join(err, c.db.Close())
	}
	o.indexing = semaphore.NewWeighted(1)
	o.record.Store(&r)
	o.lifetime, o.end = context.WithCancel(p.store.ctx)
	o.background.Go(func() { o.embeddings.run(o.lifetime) })
	// A project is opened ahead of a question, so this also loads the index in time for it.
	o.indexSoon = time.AfterFunc(indexDelay, p.indexInBackground)
	return o, nil
}

func (o *openProject) close() error {
	o.indexSoon.Stop()
	o.end()
	o.background.Wait()
	return o.contents.db.Close()
}

// change commits what edit does, and returns the number of files.
func (o *openProject) change(ctx context.Context, edit func(*change) error) (int, error) {
	o.changing.Lock()
	defer o.changing.Unlock()
	c, err := o.contents.begin(ctx)
	if err != nil {
		return 0, err
	}
	defer c.tx.Rollback() //nolint:errcheck // It does nothing after a commit.
	if err := edit(c); err != nil {
		return 0, err
	}
	if err := c.commit(); err != nil {
		return 0, err
	}
	if len(o.pending) == 0 && len(c.files) > 0 {
		o.indexSoon.Reset(indexDelay)
	}
	maps.Copy(o.pending, c.files)
	o.count += c.added
	return o.count, nil
}

func (o *openProject) put(ctx context.Context, files []File, removed []string) (int, error) {
	return o.change(ctx, func(c *change) error {
		if err := c.removeAll(removed); err != nil {
			return err
		}
		for _, file := range files {
			if !o.record.Load().covers(file.Path) {
				continue
			}
			if err := c.put(file); err != nil {
				return err
			}
		}
		if o.count+c.added > MaxFiles {
			return ErrTooManyFiles
		}
		return c.dropReleasedTexts()
	})
}

func (o *openProject) compare(ctx context.Context, after string, page []File, last bool) (missing []string, err error) {
	through := ""
	if !last {
		if len(page) == 0 {
			return nil, nil
		}
		through = page[len(page)-1].Path
	}
	_, err = o.change(ctx, func(c *change) error {
		stored, err := o.contents.filesBetween(after, through)
		if err != nil {
			return err
		}
		outdated := make(map[string]string, len(stored))
		for _, file := range stored {
			outdated[file.Path] = file.Version
		}
		for _, file := range page {
			current := outdated[file.Path] == file.Hash
			if !current && o.record.Load().covers(file.Path) && o.count+c.added < MaxFiles {
				if current, err = c.link(file); err != nil {
					return err
				}
			}
			if current {
				delete(outdated, file.Path)
			} else {
				missing = append(missing, file.Path)
			}
		}
		return c.removeAll(slices.Collect(maps.Keys(outdated)))
	})
	// Until the last page, a text without a file may yet turn up under a new name.
	if err == nil && last {
		err = o.settle()
	}
	return missing, err
}

func (o *openProject) settle() error {
	o.changing.Lock()
	defer o.changing.Unlock()
	return o.contents.settle()
}

func (o *openProject) eraseUncovered(ctx context.Context) error {
	_, err := o.change(ctx, func(c *change) error {
		files, err := o.contents.files()
		if err != nil {
			return err
		}
		var uncovered []string
		for _, file := range files {
			if !o.record.Load().covers(file.Path) {
				uncovered = append(uncovered, file.Path)
			}
		}
		return c.removeAll(uncovered)
	})
	if err != nil {
		return err
	}
	if err := o.settle(); err != nil {
		return err
	}
	x, err := o.catchUp(ctx)
	if err != nil {
		return err
	}
	if err := o.indexing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer o.indexing.Release(1)
	return x.purge(ctx)
}

// catchUp returns the index once it covers every change made before the call.
func (o *openProject) catchUp(ctx context.Context) (*index, error) {
	if err := o.indexing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer o.indexing.Release(1)
	o.changing.Lock()
	pending := o.pending
	o.pending = map[string]entry{}
	o.changing.Unlock()

	if o.index != nil && len(pending) == 0 {
		return o.index, nil
	}
	var err error
	if o.index == nil {
		var files []entry
		if files, err = o.contents.files(); err == nil {
			o.index, err = openIndex(ctx, filepath.Join(o.dir, indexFolder), files, o.contents.text)
		}
	} else {
		files, removed := sortChanges(pending)
		err = o.index.update(ctx, files, removed)
	}
	if err != nil {
		o.index = nil // Opening it again finds what is left to do.
		return nil, err
	}
	o.embeddings.follow(o.index)
	return o.index, nil
}

func sortChanges(changes map[string]entry) (files []entry, removed []string) {
	for path, file := range changes {
		if file == (entry{}) {
			removed = append(removed, path)
		} else {
			files = append(files, file)
		}
	}
	// Neighbours share words, and so make a smaller segment.
	slices.SortFunc(files, func(a, b entry) int { return cmp.Compare(a.Path, b.Path) })
	return files, removed
}

func (o *openProject) search(ctx context.Context, question string, limit int) ([]Hit, error) {
	x, err := o.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	return o.withTexts(o.embeddings.search(o.lifetime, x, question, limit))
}

// withTexts leaves out the hits whose files have changed since the search began.
func (o *openProject) withTexts(hits []Hit) ([]Hit, error) {
	texts := map[entry]string{}
	found := hits[:0]
	for _, hit := range hits {
		text, known := texts[hit.file]
		if !known {
			var err error
			if text, err = o.contents.text(hit.file); errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return nil, err
			}
			texts[hit.file] = text
		}
		hit.Text = text[hit.span.From:hit.span.To]
		found = append(found, hit)
	}
	return found, nil
}
