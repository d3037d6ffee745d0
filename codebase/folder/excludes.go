package folder

import (
	"slices"
	"strings"

	gitignore "github.com/sabhiram/go-gitignore"
)

//go:generate go run ./tsgen ../../client/workspace/files/excludes.gen.ts

// What is not worth searching, even where git does not ignore it. Clients get these lists through tsgen.
var (
	// HeavyFolders hold histories, dependencies and caches.
	HeavyFolders = strings.Fields(`.git .hg .svn node_modules bower_components .venv venv __pycache__ .tox
		.mypy_cache .pytest_cache .ruff_cache .gradle .next .nuxt .terraform`)
	// MachineWritten are names of files. One that starts with a star stands for any name with that end.
	MachineWritten = strings.Fields(`*.min.js *.min.css *.js.map *.css.map *.lock package-lock.json pnpm-lock.yaml go.sum`)
	// MinifiableExtensions are those of the files that count as minified if their lines average over [MinifiedLineBytes].
	MinifiableExtensions = strings.Fields(`.js .mjs .cjs .css .json .svg .map`)
)

// MinifiedLineBytes is a mean line length that no person writes.
const MinifiedLineBytes = 500

// ExcludesSetting matches the line of a git configuration that names the user's own ignore file, in any case.
const ExcludesSetting = `^\s*excludesfile\s*=\s*"?(.+?)"?\s*$`

// A NameList matches single names against patterns in git's syntax, with stars at their ends only.
type NameList struct {
	patterns *gitignore.GitIgnore
	// literals are the patterns without their stars. Few names hold one, and the others are spared a regexp for each pattern.
	literals []string
}

// Excludes returns the heavy folders and the machine-written files.
func Excludes() NameList {
	patterns := slices.Clone(MachineWritten)
	for _, name := range HeavyFolders {
		patterns = append(patterns, name+"/")
	}
	var list NameList
	// For a single name, an anchored pattern means the same and is much quicker.
	for i, pattern := range patterns {
		patterns[i] = "/" + pattern
		list.literals = append(list.literals, strings.Trim(pattern, "*"))
	}
	list.patterns = gitignore.CompileIgnoreLines(patterns...)
	return list
}

// Matches takes a folder's name with a final slash.
func (l NameList) Matches(name string) bool {
	return slices.ContainsFunc(l.literals, func(literal string) bool { return strings.Contains(name, literal) }) &&
		l.patterns.MatchesPath(name)
}
