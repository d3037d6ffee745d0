package attachment

import (
	"errors"
	"fmt"
	"strings"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
)

func readPDF(engine pdfium.Pdfium, data []byte, maxPages int) (string, error) {
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return "", ErrEncrypted
	} else if err != nil {
		return "", ErrDamaged
	}
	pages, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil || pages.PageCount == 0 {
		return "", ErrDamaged
	}
	if pages.PageCount > maxPages {
		return "", errPastLimits
	}
	document := &pdfDocument{engine: engine, handle: opened.Document}
	var text strings.Builder
	hasText := false
	for index := range pages.PageCount {
		page, err := document.pageText(index)
		if err != nil {
			return "", err
		}
		hasText = hasText || page != ""
		if page == "" {
			// The model must not take a scanned page for an empty one.
			page = "[This page has no text. It may be scanned.]"
		}
		if fmt.Fprintf(&text, "# Page %d\n\n%s\n\n", index+1, page); text.Len() > MaxTextBytes {
			return "", ErrTooLong
		}
	}
	switch {
	case hasText:
		return text.String(), nil
	case document.hasDrawings:
		return "", ErrScanned
	}
	return "", ErrEmpty
}
