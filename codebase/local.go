package codebase

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"myai-relay/codebase/folder"
)

// A Folder searches the files of a local folder. It is safe for concurrent use.
type Folder struct {
	dir   string
	index *index

	mu      sync.Mutex
	skipped []error
}

// OpenFolder brings the index of dir up to date. It keeps it under stateDir, which it never indexes.
func OpenFolder(ctx context.Context, dir, stateDir string) (*Folder, error) {
	dir, err := folder.Resolve(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir}
	files, err := f.list(ctx, stateDir)
	if err != nil {
		return nil, err
	}
	f.index, err = openIndex(ctx, filepath.Join(stateDir, "search", folderName(dir)), files, f.read)
	return f, err
}

// Search returns up to limit chunks, the best first.
func (f *Folder) Search(question string, limit int) []Hit {
	return f.index.search(question, limit)
}

// Skipped says which files were left out for their size or because they could not be read.
func (f *Folder) Skipped() []error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.skipped
}

func (f *Folder) skip(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.skipped = append(f.skipped, err)
}

// folderName turns any key into a name that every file system accepts.
func folderName(key string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(key)))
}

func (f *Folder) list(ctx context.Context, stateDir string) ([]entry, error) {
	stateDir, _ = folder.Resolve(stateDir) // One that does not exist yet needs no skipping.
	var files []entry
	now := time.Now()
	w := folder.Walker{
		Skip: func(file string, isFolder bool) bool {
			if isFolder {
				return isExcluded(file+"/") || filepath.Join(f.dir, file) == stateDir
			}
			return isExcluded(file)
		},
		Visit: func(file string, info fs.FileInfo, err error) error {
			switch {
			case err != nil:
				f.skip(err)
			case info.Size() > MaxFileBytes:
				f.skip(fmt.Errorf("%s is larger than the limit of %d MiB for an indexed file", file, MaxFileBytes>>20))
			case len(files) == MaxFiles:
				return fmt.Errorf("%s holds more than the limit of %d files: name a smaller folder, or add to its .gitignore", f.dir, MaxFiles)
			default:
				files = append(files, entry{file, folder.Version(info, now), info.Size()})
			}
			return nil
		},
	}
	err := w.Walk(ctx, f.dir)
	return files, err
}

func (f *Folder) read(file entry) (string, error) {
	data, err := os.ReadFile(filepath.Join(f.dir, file.Path))
	if err != nil {
		f.skip(err)
		return "", fs.ErrNotExist
	}
	return plainText(file.Path, data), nil
}
