package codebase

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// usedFile is empty. Its time of change is when the project was last in use.
const usedFile = "used"

// MarkUsed puts off [Project.PruneIfUnused]. It does nothing for a project without attachments.
func (p *Project) MarkUsed() {
	_ = os.WriteFile(filepath.Join(p.dir, usedFile), nil, 0o600) // At worst, the client sends its files again.
}

// PruneIfUnused erases the texts and the index of a project that has not been in use for so long.
// The list of attached paths stays, so a client that does come back sends its files again unasked.
func (p *Project) PruneIfUnused(limit time.Duration) error {
	used, err := os.Stat(filepath.Join(p.dir, usedFile))
	if errors.Is(err, fs.ErrNotExist) {
		p.MarkUsed()
		return nil
	}
	if err != nil || time.Since(used.ModTime()) < limit {
		return err
	}
	return p.closeAndRemove(contentsFolder, indexFolder)
}

// IsPruned reports whether a project has no texts on disk. Any other call would make their folder again.
func (p *Project) IsPruned() bool {
	_, err := os.Stat(filepath.Join(p.dir, contentsFolder))
	return errors.Is(err, fs.ErrNotExist)
}
