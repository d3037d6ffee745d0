// Package attachment takes the text out of the files that users attach: plain
// text, PDF and DOCX. It tells files apart by their content, not by their names.
package attachment

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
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

// An Error says why a file gives no text. The caller words it for the user.
type Error struct {
	Name   string
	Reason Reason
}

func (e *Error) Error() string { return e.Name + " is " + string(e.Reason) }
func (e *Error) Unwrap() error { return e.Reason }

// A Reason is a fault of a file.
type Reason string

func (r Reason) Error() string { return string(r) }

const (
	ErrScanned   Reason = "scanned"
	ErrEmpty     Reason = "empty"
	ErrEncrypted Reason = "encrypted"
	ErrDamaged   Reason = "damaged"
	ErrOldOffice Reason = "in an old Office format"
	ErrEncoding  Reason = "in an unknown encoding"
	ErrZeroBytes Reason = "text with zero bytes"
	ErrUnknown   Reason = "of an unknown kind"
	// ErrTooLong is past [MaxTextBytes], ErrTooMuchMarkup past [MaxMarkupBytes],
	// and ErrTooComplex past [MaxPDFMemoryBytes] or [MaxPDFTime].
	ErrTooLong       Reason = "too long"
	ErrTooMuchMarkup Reason = "too large once unpacked"
	ErrTooComplex    Reason = "too complex"
)

// IsImage reports whether data is a picture in a format that vision models take.
func IsImage(data []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(data))
}

// A Reader extracts text. It is safe for concurrent use, and holds no memory between calls.
type Reader struct {
	// CacheDir keeps the compiled PDF engine, which otherwise takes seconds to start. The reader deletes all else in it.
	CacheDir string
}

// Text returns all of a file's text, with LF line ends. A fault of the file is an [*Error].
func (r Reader) Text(ctx context.Context, name string, data []byte) (string, error) {
	text, err := r.extract(ctx, strings.ToLower(path.Ext(name)), data)
	if cause, refused := errors.AsType[Reason](err); refused {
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
			return "", ErrEncrypted
		}
		return "", ErrOldOffice
	case extension == ".pdf" || extension == ".docx":
		if len(data) == 0 {
			return "", ErrEmpty
		}
		return "", ErrDamaged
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
		return "", ErrZeroBytes
	case !isText || !strings.HasPrefix(http.DetectContentType(data), "text/") && !utf8.Valid(data):
		return "", ErrUnknown
	case !utf8.Valid(data) && strings.ContainsRune(text, utf8.RuneError):
		return "", ErrEncoding
	}
	return text, nil
}
