// Package attachment takes the text out of the files that users attach: plain
// text, PDF and DOCX. It tells files apart by their content, not by their names.
package attachment

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"myai-relay/codebase"
)

// MaxTextBytes bounds the text of one document.
const MaxTextBytes = 32 << 20

// An Error says, in one sentence for the user, why a file gives no text and what to do.
type Error struct {
	Name  string
	cause refusal
}

func (e *Error) Error() string { return e.Name + " " + string(e.cause) + "." }
func (e *Error) Unwrap() error { return e.cause }

// A refusal completes a sentence that starts with a file's name.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errScanned   refusal = "has no text, as with a scanned document: run it through OCR, or attach its pages as pictures"
	errEmpty     refusal = "has no text: check that it is the right file"
	errEncrypted refusal = "is encrypted: save a copy without the password, and attach that"
	errDamaged   refusal = "is damaged or cut short: export or download it again"
	errOldOffice refusal = "is in an old Office format: save it as DOCX or PDF"
	errEncoding  refusal = "is not in UTF-8 or UTF-16, so its accents would be lost: save it as UTF-8"
	errZeroBytes refusal = "holds zero bytes, as binary files do: remove them, or attach text, PDF, DOCX or a picture"
	errUnknown   refusal = "is not a kind of file that can be attached: use text, PDF, DOCX, PNG, JPEG, GIF or WebP"
)

var errTooLong = refusal(fmt.Sprintf("holds more than the limit of %d MiB of text: attach a part of it", MaxTextBytes>>20))

// IsImage reports whether data is a picture in a format that vision models take.
func IsImage(data []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(data))
}

// A Reader extracts text. It is safe for concurrent use, and holds no memory between calls.
type Reader struct {
	// CacheDir keeps the compiled PDF engine, which otherwise takes seconds to start.
	CacheDir string
}

// Text returns all of a file's text, with LF line ends. A fault of the file is an [*Error].
func (r Reader) Text(ctx context.Context, name string, data []byte) (string, error) {
	text, err := r.extract(ctx, strings.ToLower(path.Ext(name)), data)
	if cause, refused := errors.AsType[refusal](err); refused {
		return "", &Error{name, cause}
	}
	return text, err
}

// pdfHeaderBytes is how far into a file PDF readers look for its header.
const pdfHeaderBytes = 1024

func (r Reader) extract(ctx context.Context, extension string, data []byte) (string, error) {
	pdfAt := bytes.Index(data[:min(len(data), pdfHeaderBytes)], []byte("%PDF-"))
	switch {
	case pdfAt == 0 || pdfAt > 0 && extension == ".pdf":
		return r.pdfText(ctx, data)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return docxText(ctx, extension, data)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		// Office wraps an encrypted DOCX in the container of its old formats.
		if bytes.Contains(data, streamName("EncryptedPackage")) {
			return "", errEncrypted
		}
		return "", errOldOffice
	case extension == ".pdf" || extension == ".docx":
		return "", errDamaged
	}
	return plainText(data)
}

func streamName(name string) []byte {
	encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(name)))
	return encoded
}

func plainText(data []byte) (string, error) {
	text, isText := codebase.DecodeText(data)
	switch {
	case !isText && utf8.Valid(data):
		return "", errZeroBytes
	case !isText || !strings.HasPrefix(http.DetectContentType(data), "text/") && !utf8.Valid(data):
		return "", errUnknown
	case !utf8.Valid(data) && strings.ContainsRune(text, utf8.RuneError):
		return "", errEncoding
	}
	return text, nil
}
