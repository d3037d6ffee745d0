package codebase

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
)

const recordFile = "project.json"

// A record is the one part of a project that its client cannot send again.
type record struct {
	Key   string   `json:"key"`
	Name  string   `json:"name"`
	Paths []string `json:"paths"`
}

// loadRecord returns an empty record if there is none.
func loadRecord(dir string) (r record, err error) {
	data, err := os.ReadFile(filepath.Join(dir, recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	} else if err != nil {
		return record{}, err
	}
	if json.Unmarshal(data, &r) != nil {
		// The user sees that the chips are gone, and attaches again.
		return record{}, os.RemoveAll(dir)
	}
	return r, nil
}

func (r record) save(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomic.WriteFile(filepath.Join(dir, recordFile), bytes.NewReader(data))
}

// covers says whether a file is attached, by itself or with a folder.
func (r record) covers(file string) bool {
	return slices.ContainsFunc(r.Paths, func(attached string) bool {
		if attached == "." {
			// The client's system decides what is absolute, not the host's.
			return !strings.HasPrefix(file, "/") && strings.Index(file, ":/") != 1
		}
		rest, inside := strings.CutPrefix(file, attached)
		return inside && (rest == "" || rest[0] == '/')
	})
}
