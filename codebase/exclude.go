package codebase

import (
	"path"
	"slices"
	"strings"
	"sync"

	"myai-relay/codebase/folder"
)

// exclusions adds the names of secrets to what is not worth searching. Clients leave these out too; the host does not rely on that.
var exclusions = sync.OnceValue(func() folder.NameList {
	return folder.Excludes(strings.Fields(`
		.ssh/ .aws/ .gnupg/ .env .env.* *.env !.env.example !.env.sample !.env.template
		*.pem *.key *.p12 *.pfx id_rsa id_ecdsa id_ed25519 .netrc .npmrc .pypirc .git-credentials`)...)
})

func isExcludedName(name string, isFolder bool) bool {
	if isFolder {
		name += "/"
	}
	return exclusions().Matches(name)
}

func isExcluded(file string) bool {
	return slices.ContainsFunc(strings.SplitAfter(file, "/"), exclusions().Matches)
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

func isMinified(file, text string) bool {
	return slices.Contains(folder.MinifiableExtensions, path.Ext(file)) && len(text) > 4*folder.MinifiedLineBytes &&
		len(text) > folder.MinifiedLineBytes*(strings.Count(text, "\n")+1)
}
