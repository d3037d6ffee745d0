package attachment

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// A pdfEntry is what someone put on a page: the value of a form field, or typed text.
type pdfEntry struct {
	box
	// name is the field's own, for when no label stands near it.
	name, value string
	isCheckBox  bool
}

// readAnnotations puts the values of fields and the typed text beside their labels, and marks what a reviewer struck out.
func (p *pdfPage) readAnnotations() error {
	counted, err := p.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.page})
	if err != nil {
		return err
	}
	var entries []pdfEntry
	for i := range counted.Count {
		found, err := p.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.page, Index: i})
		if err != nil {
			continue // Viewers pass over a damaged annotation too.
		}
		entry, err := p.readAnnotation(found.Annotation)
		if err != nil {
			return err
		}
		if entry != nil {
			entries = append(entries, *entry)
		}
		if _, err := p.engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: found.Annotation}); err != nil {
			return err
		}
	}
	slices.SortStableFunc(entries, func(a, b pdfEntry) int { return cmp.Compare(a.left, b.left) })
	for _, entry := range entries {
		p.place(entry)
	}
	return nil
}

// readAnnotation returns nil for one that shows no text.
func (p *pdfPage) readAnnotation(annotation references.FPDF_ANNOTATION) (*pdfEntry, error) {
	kind, kindErr := p.engine.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: annotation})
	flags, flagsErr := p.engine.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: annotation})
	place, placeErr := p.engine.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: annotation})
	if err := cmp.Or(kindErr, flagsErr, placeErr); err != nil || flags.Flags&(enums.FPDF_ANNOT_FLAG_HIDDEN|enums.FPDF_ANNOT_FLAG_NOVIEW) != 0 {
		return nil, err
	}
	entry := &pdfEntry{box: boxOf(place.Rect)}
	switch kind.Subtype {
	case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		return p.readField(annotation, entry)
	case enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT:
		for i := uint64(0); ; i++ {
			line, err := p.engine.FPDFAnnot_GetAttachmentPoints(&requests.FPDFAnnot_GetAttachmentPoints{Annotation: annotation, Index: i})
			if err != nil { // That was the last line.
				return nil, nil
			}
			q := line.QuadPoints
			p.strikeOut(boxOf(structs.FPDF_FS_RECTF{Left: q.X1, Right: q.X2, Top: q.Y1, Bottom: q.Y3}))
		}
	case enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
		typed, err := p.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: annotation, Key: "Contents"})
		if err != nil {
			return nil, err
		}
		entry.value = typed.Value
		return entry, nil
	}
	return nil, nil
}

func (d *pdfDocument) openForm() error {
	if d.form != "" {
		return nil
	}
	// PDFium demands these callbacks, which serve a viewer.
	opened, err := d.engine.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{
		Document: d.handle,
		FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() (never structs.FPDF_SYSTEMTIME) { return never },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
			FFI_ExecuteNamedAction: func(string) {},
		},
	})
	if err == nil {
		d.form = opened.FormHandle
	}
	return err
}

// passwordField is the flag of a field that shows only dots.
const passwordField = 1 << 13

func (p *pdfPage) readField(field references.FPDF_ANNOTATION, entry *pdfEntry) (*pdfEntry, error) {
	if err := p.openForm(); err != nil {
		return nil, err
	}
	kind, err := p.engine.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: p.form, Annotation: field})
	if err != nil {
		return nil, nil //nolint:nilerr // A widget that belongs to no field has no value.
	}
	// PDFium reports a name or a value that is absent as a failure.
	if name, err := p.engine.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: p.form, Annotation: field}); err == nil {
		entry.name = name.FormFieldName
	}
	if value, err := p.engine.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: p.form, Annotation: field}); err == nil {
		entry.value = value.FormFieldValue
	}
	switch kind.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		// The appearance state is what a viewer draws. Only a box without one is left to its value.
		if state, err := p.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: field, Key: "AS"}); err == nil {
			entry.value = cmp.Or(state.Value, entry.value)
		}
		entry.value, entry.isCheckBox = checkBox(entry.value != "" && entry.value != "Off"), true
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		entry.value = cmp.Or(p.chosenLabels(field), entry.value)
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		flags, err := p.engine.FPDFAnnot_GetFormFieldFlags(&requests.FPDFAnnot_GetFormFieldFlags{FormHandle: p.form, Annotation: field})
		if err == nil && flags.Flags&passwordField != 0 && entry.value != "" {
			entry.value = "•••"
		}
	default:
		return nil, nil
	}
	return entry, nil
}

// chosenLabels returns what a list shows, where its value may be a code.
func (p *pdfPage) chosenLabels(field references.FPDF_ANNOTATION) string {
	options, err := p.engine.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: p.form, Annotation: field})
	if err != nil {
		return ""
	}
	var labels []string
	for i := range options.OptionCount {
		chosen, err := p.engine.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: p.form, Annotation: field, Index: i})
		if err != nil || !chosen.IsOptionSelected {
			continue
		}
		if label, err := p.engine.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: p.form, Annotation: field, Index: i}); err == nil {
			labels = append(labels, label.OptionLabel)
		}
	}
	return strings.Join(labels, ", ")
}

// place puts an entry after the text to its left, else after the text just above it, else before the text to its right.
// A check box goes with the nearer side. An entry with no such text goes at the end, under its name.
func (p *pdfPage) place(entry pdfEntry) {
	left, leftGap := p.nearest(func(b box) (float64, bool) {
		return entry.left - b.midX(), b.midY() > entry.bottom && b.midY() < entry.top
	})
	right, rightGap := p.nearest(func(b box) (float64, bool) {
		return b.midX() - entry.right, b.midY() > entry.bottom && b.midY() < entry.top
	})
	above, _ := p.nearest(func(b box) (float64, bool) {
		// The last character of the label counts as the nearest.
		return 1000*math.Round(b.midY()-entry.midY()) + entry.right - b.midX(),
			b.midX() > entry.left && b.midX() < entry.right && b.midY() > entry.midY() && b.bottom < entry.top+b.height()
	})
	shown := entry.value
	if !entry.isCheckBox {
		shown = "[" + cmp.Or(shown, " ") + "]"
	}
	switch {
	case right >= 0 && (entry.isCheckBox && rightGap < leftGap || left < 0 && above < 0):
		p.inserts[right] += shown + " "
	case left >= 0:
		p.inserts[left+1] += " " + shown
	case above >= 0:
		p.inserts[above+1] += " " + shown
	case entry.name != "":
		p.inserts[len(p.characters)] += "\n" + entry.name + ": " + shown
	default:
		p.inserts[len(p.characters)] += "\n" + shown
	}
}

// nearest returns the visible character with the least distance that counts and is not negative, or -1.
func (p *pdfPage) nearest(measure func(box) (distance float64, counts bool)) (index int, least float64) {
	index, least = -1, math.Inf(1)
	for i := range p.characters {
		if !p.isVisible(i) {
			continue
		}
		if distance, counts := measure(p.boxAt(i)); counts && distance >= 0 && distance < least {
			index, least = i, distance
		}
	}
	return index, least
}
