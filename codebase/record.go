package codebase

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	return WriteDurably(filepath.Join(dir, recordFile), data)
}

// WriteDurably replaces a file, for its owner only. After a crash it is whole: the old one or the new.
func WriteDurably(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "*.new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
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
