package codebase

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits. Whatever exceeds one is left out or refused by name.
const (
	// MaxFileBytes bounds a file of an attached folder.
	MaxFileBytes = 2 << 20
	// MaxFiles bounds the files of one project.
	MaxFiles = 200_000
	// MaxQueryBytes is how much of a question is searched for: its start and its end.
	MaxQueryBytes = 4 << 10
)

// DecodeText reads UTF-8, or UTF-16 with a byte order mark, and ends lines with LF.
// Bytes that are neither become U+FFFD. It reports false for a binary file.
func DecodeText(data []byte) (string, bool) {
	if !utf8.Valid(data) {
		// After UTF-8's own mark, BOMOverride lets invalid bytes through.
		decoder := transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder())
		data, _, _ = transform.Bytes(decoder, data)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", false
	}
	return WithLineFeeds(strings.TrimPrefix(string(data), "\ufeff")), true
}

// WithLineFeeds turns CRLF and CR into LF.
func WithLineFeeds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
