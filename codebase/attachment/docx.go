package attachment

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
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
	// headingStyle matches the names that Word gives its heading styles in the more common languages.
	headingStyle = regexp.MustCompile(`(?i)^(?:heading|titre|berschrift|ttulo|titolo)([1-6])$`)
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
	if err := checkParts(parts); err != nil {
		return "", err
	}
	var d docx
	for _, part := range parts {
		if err := d.readPart(ctx, part); err != nil {
			return "", err
		}
	}
	switch {
	case len(d.text) > 0:
		return string(d.text), nil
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

// A docx gathers text from WordprocessingML. A paragraph is a line, and so is a row of a table.
type docx struct {
	text []byte
	// open holds the names of the elements around the current place.
	open []string
	// prefix marks a heading or a list item. It is written with the paragraph's first text.
	prefix string
	// inLine is true once the current line has text.
	inLine bool
}

func (d *docx) readPart(ctx context.Context, part *zip.File) error {
	markup, err := part.Open()
	if err != nil {
		return ErrDamaged
	}
	defer markup.Close()
	decoder := xml.NewDecoder(markup)
	for ctx.Err() == nil {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil || len(d.open) > maxMarkupDepth:
			return ErrDamaged
		case len(d.text) > MaxTextBytes:
			return ErrTooLong
		}
		switch token := token.(type) {
		case xml.StartElement:
			d.start(token)
		case xml.EndElement:
			d.end(token.Name.Local)
		case xml.CharData:
			if !d.parentIs("t") {
				continue
			}
			// One run of text can be most of the file, so it is measured before it is copied.
			if len(d.text)+len(token) > MaxTextBytes {
				return ErrTooLong
			}
			d.write(string(token))
		}
	}
	return ctx.Err()
}

func (d *docx) start(element xml.StartElement) {
	switch name := element.Name.Local; {
	case name == "pStyle":
		for _, attribute := range element.Attr {
			if level := headingStyle.FindStringSubmatch(attribute.Value); level != nil {
				d.prefix = strings.Repeat("#", int(level[1][0]-'0')) + " "
			} else if strings.HasPrefix(attribute.Value, "ListBullet") || strings.HasPrefix(attribute.Value, "ListNumber") {
				d.prefix = "- "
			}
		}
	case name == "numPr" && d.prefix == "":
		d.prefix = "- "
	case name == "tc":
		d.write("| ")
	case name == "txbxContent" && d.inLine:
		d.write(" ")
	case d.parentIs("r"):
		d.write(runCharacters[name])
	}
	d.open = append(d.open, element.Name.Local)
}

var runCharacters = map[string]string{"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}

func (d *docx) end(name string) {
	d.open = d.open[:len(d.open)-1]
	if name != "p" && name != "tr" {
		return
	}
	d.prefix = ""
	switch {
	case slices.Contains(d.open, "tc"):
		d.write(" ")
	case name == "tr":
		d.write("|\n")
		d.inLine = false
	case d.inLine:
		d.text, d.inLine = append(d.text, '\n'), false
	}
}

// write leaves out text that was moved away, and the copies of text boxes that serve old readers.
func (d *docx) write(text string) {
	if text == "" || slices.Contains(d.open, "Fallback") || slices.Contains(d.open, "moveFrom") {
		return
	}
	d.text = append(append(d.text, d.prefix...), text...)
	d.prefix, d.inLine = "", true
}

func (d *docx) parentIs(name string) bool {
	return len(d.open) > 0 && d.open[len(d.open)-1] == name
}
