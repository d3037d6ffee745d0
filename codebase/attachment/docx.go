package attachment

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"regexp"
	"slices"
	"strings"
)

const (
	// MaxMarkupBytes bounds the XML of a DOCX once unpacked.
	MaxMarkupBytes = 64 << 20
	maxMarkupDepth = 256
	// encryptedEntry is a ZIP entry's flag.
	encryptedEntry = 1
)

var (
	bodyPart  = regexp.MustCompile(`^word/document\d*\.xml$`)
	otherPart = regexp.MustCompile(`^word/(footnotes|endnotes|comments|header\d*|footer\d*)\.xml$`)
	// definitionPart matches the parts that say what styles and lists look like.
	definitionPart = regexp.MustCompile(`^word/(styles|numbering)\d*\.xml$`)
)

// docxText returns the body, then notes, comments, headers and footers, with headings and lists as in Markdown.
func docxText(ctx context.Context, extension string, data []byte) (string, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", ErrDamaged
	}
	body := filesMatching(archive, bodyPart)
	if len(body) == 0 && extension == ".docx" {
		return "", ErrDamaged
	} else if len(body) == 0 {
		return "", ErrUnknown
	}
	parts := slices.Concat(body, filesMatching(archive, otherPart))
	definitionParts := filesMatching(archive, definitionPart)
	if err := checkParts(slices.Concat(parts, definitionParts)); err != nil {
		return "", err
	}
	var defined definitions
	for _, part := range definitionParts {
		if err := withMarkup(part, func(markup *xml.Decoder) error { return markup.Decode(&defined) }); err != nil {
			return "", err
		}
	}
	reader := &docxReader{ctx: ctx, styles: defined.styleSheet(), lists: defined.lists(), notes: map[string]string{}}
	var text strings.Builder
	for _, part := range parts {
		if err := withMarkup(part, func(markup *xml.Decoder) error { return reader.readPart(markup, &text) }); err != nil {
			return "", cmp.Or(ctx.Err(), err)
		}
	}
	switch {
	case text.Len() > 0:
		return text.String(), nil
	case slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasPrefix(f.Name, "word/media/") }):
		return "", ErrScanned
	}
	return "", ErrEmpty
}

func filesMatching(archive *zip.Reader, pattern *regexp.Regexp) []*zip.File {
	return slices.DeleteFunc(slices.Clone(archive.File), func(f *zip.File) bool { return !pattern.MatchString(f.Name) })
}

// checkParts trusts the stated sizes, because archive/zip fails a part that outgrows its own.
func checkParts(parts []*zip.File) error {
	room := uint64(MaxMarkupBytes)
	for _, part := range parts {
		if part.Flags&encryptedEntry != 0 {
			return ErrEncrypted
		}
		if part.UncompressedSize64 > room {
			return ErrTooMuchMarkup
		}
		room -= part.UncompressedSize64
	}
	return nil
}

// withMarkup takes any failure of read, apart from a text that is too long, for damage.
func withMarkup(part *zip.File, read func(*xml.Decoder) error) error {
	markup, err := part.Open()
	if err != nil {
		return ErrDamaged
	}
	defer markup.Close()
	if err = read(xml.NewDecoder(markup)); err != nil && !errors.Is(err, ErrTooLong) {
		return ErrDamaged
	}
	return err
}
