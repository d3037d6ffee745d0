package codebase

import (
	"path"
	"slices"
	"strings"
	"sync"

	"myai-relay/codebase/folder"
)

var notWorthSearching = sync.OnceValue(folder.Excludes)

// isExcluded takes a folder's path with a final slash. Clients leave these files out too; the host does not rely on that.
func isExcluded(file string) bool {
	return folder.IsSecret(file) || slices.ContainsFunc(strings.SplitAfter(file, "/"), notWorthSearching().Matches)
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
