package codebase

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A walker lists the regular files under a folder that git would not ignore. It follows no links.
type walker struct {
	// top is the root of the repository, or the folder itself outside one.
	top string
	// prefix leads from top to the folder: empty, or with a final slash.
	prefix string
	// skip leaves out more, by the path from the folder.
	skip func(path string, folder bool) bool
	// visit gets each file, and each folder that cannot be read.
	visit func(path string, info fs.FileInfo, err error) error
}

// walk starts at dir, which is absolute. Rules from above apply inside it, but never to dir itself.
func (w *walker) walk(ctx context.Context, dir string) error {
	w.top, w.prefix = repositoryOf(dir)
	var rules ignoreRules
	if w.prefix != "" {
		rules = repositoryRules(w.top)
		for end := range len(w.prefix) {
			if end == 0 || w.prefix[end-1] == '/' {
				rules = w.withIgnoreFile(rules, w.prefix[:end])
			}
		}
	}
	return w.walkFolder(ctx, w.prefix, rules)
}

func (w *walker) walkFolder(ctx context.Context, folder string, rules ignoreRules) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	children, err := os.ReadDir(filepath.Join(w.top, folder))
	if err != nil {
		if folder == w.prefix {
			return fmt.Errorf("read the folder: %w", err)
		}
		return w.visit(folder[len(w.prefix):], nil, err)
	}
	if slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == ".git" }) {
		rules = repositoryRules(filepath.Join(w.top, folder)).under(folder)
	}
	if slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == ".gitignore" }) {
		rules = w.withIgnoreFile(rules, folder)
	}
	for _, child := range children {
		path := folder + child.Name()
		relative := path[len(w.prefix):]
		switch {
		case child.Name() == ".git" || rules.ignores(path, child.IsDir()) || w.skip(relative, child.IsDir()):
		case child.IsDir():
			err = w.walkFolder(ctx, path+"/", rules)
		case child.Type().IsRegular():
			info, infoErr := child.Info()
			err = w.visit(relative, info, infoErr)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) withIgnoreFile(rules ignoreRules, folder string) ignoreRules {
	path := filepath.Join(w.top, folder, ".gitignore")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return rules
	}
	return rules.with(folder, readOptional(path))
}

// under moves rules that were read for the top of a repository to the folder that holds it.
func (rules ignoreRules) under(folder string) ignoreRules {
	for i := range rules {
		rules[i].base = folder
	}
	return rules
}

func repositoryOf(dir string) (top, prefix string) {
	for top = dir; ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top, prefix
		}
		if top == filepath.Dir(top) {
			return dir, ""
		}
		prefix = filepath.Base(top) + "/" + prefix
	}
}

// repositoryRules reads info/exclude, which a linked worktree shares with its main one.
func repositoryRules(top string) ignoreRules {
	gitDir := filepath.Join(top, ".git")
	if target, linked := strings.CutPrefix(readOptional(gitDir), "gitdir:"); linked {
		gitDir = resolve(top, target)
	}
	gitDir = resolve(gitDir, readOptional(filepath.Join(gitDir, "commondir")))
	return ignoreRules{}.with("", readOptional(filepath.Join(gitDir, "info", "exclude")))
}

func resolve(dir, path string) string {
	if path = strings.TrimSpace(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func readOptional(path string) string {
	data, _ := os.ReadFile(path) // Like git, go on without a file that cannot be read.
	return string(data)
}
