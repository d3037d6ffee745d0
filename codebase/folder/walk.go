package folder

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Walker lists the regular files under a folder that git would not ignore. It follows no links.
type Walker struct {
	// top is the root of the repository, or the folder itself outside one.
	top string
	// prefix leads from top to the folder: empty, or with a final slash.
	prefix string
	// Skip leaves out more, by the path from the folder.
	Skip func(path string, folder bool) bool
	// Visit gets each file, and each folder that cannot be read.
	Visit func(path string, info fs.FileInfo, err error) error
}

// Walk starts at dir, which is absolute. Rules from above apply inside it, unless they ignore all of it.
func (w *Walker) Walk(ctx context.Context, dir string) error {
	w.top, w.prefix = repositoryOf(dir)
	rules := repositoryRules(w.top)
	above := ""
	for name := range strings.SplitAfterSeq(w.prefix, "/") {
		if name == "" {
			break
		}
		rules = w.withIgnoreFile(rules, above)
		if above += name; rules.ignores(strings.TrimSuffix(above, "/"), true) {
			w.top, w.prefix, rules = dir, "", repositoryRules(dir)
			break
		}
	}
	return w.walkFolder(ctx, w.prefix, rules)
}

func (w *Walker) walkFolder(ctx context.Context, folder string, rules ignoreRules) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	children, err := os.ReadDir(filepath.Join(w.top, folder))
	if err != nil {
		if folder == w.prefix {
			return fmt.Errorf("read the folder: %w", err)
		}
		return w.Visit(folder[len(w.prefix):], nil, err)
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
		case child.Name() == ".git" || rules.ignores(path, child.IsDir()) || w.Skip(relative, child.IsDir()):
		case child.IsDir():
			err = w.walkFolder(ctx, path+"/", rules)
		case child.Type().IsRegular():
			info, infoErr := child.Info()
			err = w.Visit(relative, info, infoErr)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Walker) withIgnoreFile(rules ignoreRules, folder string) ignoreRules {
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

// repositoryRules reads the user's own excludes, then info/exclude, which a linked worktree shares with its main one.
func repositoryRules(top string) ignoreRules {
	gitDir := filepath.Join(top, ".git")
	if target, linked := strings.CutPrefix(readOptional(gitDir), "gitdir:"); linked {
		gitDir = resolve(top, target)
	}
	gitDir = resolve(gitDir, readOptional(filepath.Join(gitDir, "commondir")))
	return ignoreRules{}.with("", readOptional(userExcludes(gitDir))).with("", readOptional(filepath.Join(gitDir, "info", "exclude")))
}

var excludesSetting = regexp.MustCompile("(?im)" + ExcludesSetting)

// userExcludes returns the path that core.excludesFile names.
func userExcludes(gitDir string) string {
	home, _ := os.UserHomeDir()
	configDir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	for _, config := range []string{filepath.Join(gitDir, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(configDir, "config")} {
		if settings := excludesSetting.FindAllStringSubmatch(readOptional(config), -1); settings != nil {
			found := settings[len(settings)-1]
			if inHome, ok := strings.CutPrefix(found[1], "~/"); ok {
				return filepath.Join(home, inHome)
			}
			return found[1]
		}
	}
	return filepath.Join(configDir, "ignore")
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
