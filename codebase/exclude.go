package codebase

import (
	"path"
	"slices"
	"strings"
	"sync"

	gitignore "github.com/sabhiram/go-gitignore"
)

// exclusions is the host's own list of names. Clients leave these out too; the host does not rely on that.
var exclusions = sync.OnceValue(func() (list exclusionList) {
	patterns := strings.Fields(`
		.git/ .hg/ .svn/ node_modules/ bower_components/ .venv/ venv/ __pycache__/ .tox/ .mypy_cache/
		.pytest_cache/ .ruff_cache/ .gradle/ .next/ .nuxt/ .terraform/ .ssh/ .aws/ .gnupg/
		*.min.js *.min.css *.js.map *.css.map *.lock package-lock.json pnpm-lock.yaml go.sum
		.env .env.* *.env !.env.example !.env.sample !.env.template
		*.pem *.key *.p12 *.pfx id_rsa id_ecdsa id_ed25519 .netrc .npmrc .pypirc .git-credentials`)
	// They are matched against single names, where an anchored pattern means the same and is much quicker.
	for i, pattern := range patterns {
		patterns[i] = strings.Replace("/"+pattern, "/!", "!/", 1)
		list.literals = append(list.literals, strings.Trim(pattern, "!*"))
	}
	list.patterns = gitignore.CompileIgnoreLines(patterns...)
	return list
})

type exclusionList struct {
	patterns *gitignore.GitIgnore
	// literals are the patterns without their stars. Few names hold one, and the others are spared a regexp for each pattern.
	literals []string
}

func (l exclusionList) matches(name string) bool {
	return slices.ContainsFunc(l.literals, func(literal string) bool { return strings.Contains(name, literal) }) &&
		l.patterns.MatchesPath(name)
}

func isExcludedName(name string, folder bool) bool {
	if folder {
		name += "/"
	}
	return exclusions().matches(name)
}

func isExcluded(file string) bool {
	return slices.ContainsFunc(strings.SplitAfter(file, "/"), exclusions().matches)
}

// IndexableText returns the text of a project's file. It is empty for one that is excluded, binary or minified.
func IndexableText(file string, data []byte) string {
	if isExcluded(file) {
		return ""
	}
	return plainText(file, data)
}

func plainText(file string, data []byte) string {
	if text, isText := DecodeText(data); isText && !strings.HasPrefix(text, "%PDF-") && !isMinified(file, text) {
		return text
	}
	return ""
}

// minifiedLineBytes is a mean line length that no person writes.
const minifiedLineBytes = 500

var minifiableExtensions = wordSet(".js .mjs .cjs .css .json .svg .map")

func isMinified(file, text string) bool {
	return minifiableExtensions[path.Ext(file)] && len(text) > 4*minifiedLineBytes &&
		len(text) > minifiedLineBytes*(strings.Count(text, "\n")+1)
}
