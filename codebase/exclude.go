package codebase

import (
	"path"
	"strings"
	"sync"

	gitignore "github.com/sabhiram/go-gitignore"
)

// exclusions is the host's own list of names. Clients leave these out too; the host does not rely on that.
var exclusions = sync.OnceValue(func() *gitignore.GitIgnore {
	return gitignore.CompileIgnoreLines(strings.Fields(`
		.git/ .hg/ .svn/ node_modules/ bower_components/ .venv/ venv/ __pycache__/ .tox/ .mypy_cache/
		.pytest_cache/ .ruff_cache/ .gradle/ .next/ .nuxt/ .terraform/ .ssh/ .aws/ .gnupg/
		*.min.js *.min.css *.js.map *.css.map *.lock package-lock.json pnpm-lock.yaml go.sum
		.env .env.* *.env !.env.example !.env.sample !.env.template
		*.pem *.key *.p12 *.pfx id_rsa id_ecdsa id_ed25519 .netrc .npmrc .pypirc .git-credentials`)...)
})

// An excluder applies the exclusions to the names of a path. The zero value works.
// It is not safe for concurrent use.
type excluder struct {
	verdicts map[string]bool
}

func (e *excluder) excludesName(name string, folder bool) bool {
	if folder {
		name += "/"
	}
	excluded, known := e.verdicts[name]
	if !known {
		if e.verdicts == nil {
			e.verdicts = map[string]bool{}
		}
		excluded = exclusions().MatchesPath(name)
		e.verdicts[name] = excluded
	}
	return excluded
}

// minifiedLineBytes is a mean line length that no person writes.
const minifiedLineBytes = 500

var minifiableExtensions = wordSet(".js .mjs .cjs .css .json .svg .map")

func isMinified(file, text string) bool {
	return minifiableExtensions[path.Ext(file)] && len(text) > 4*minifiedLineBytes &&
		len(text) > minifiedLineBytes*(strings.Count(text, "\n")+1)
}
