package attachment

import (
	"errors"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// A pdfDocument is open in an engine, and is freed with that engine.
type pdfDocument struct {
	engine pdfium.Pdfium
	handle references.FPDF_DOCUMENT
	// form is set once a page has had a form field.
	form references.FPDF_FORMHANDLE
	// hasDrawings is set once a page has had anything on it, such as a picture.
	hasDrawings bool
}

// A box is in points, upwards from the foot of the page.
type box struct{ left, right, bottom, top float64 }

func boxOf(r structs.FPDF_FS_RECTF) box {
	return box{float64(min(r.Left, r.Right)), float64(max(r.Left, r.Right)), float64(min(r.Bottom, r.Top)), float64(max(r.Bottom, r.Top))}
}

func (b box) height() float64 { return b.top - b.bottom }
func (b box) midX() float64   { return (b.left + b.right) / 2 }
func (b box) midY() float64   { return (b.bottom + b.top) / 2 }

// A pdfPage adds to PDFium's characters what a reader sees besides: scripts, strokes and the values of fields.
type pdfPage struct {
	*pdfDocument
	page       requests.Page
	text       references.FPDF_TEXTPAGE
	characters []rune
	looks      []appearance
	// boxes are asked for as they are needed, since that is the slow part. They are as high as their font.
	boxes []*box
	// inserts holds the text that goes before each character, or at the end.
	inserts map[int]string
}

// pdfMarks drops PDFium's marks for a hyphen at the end of a line, which joins the word again.
var pdfMarks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x02", "", "\ufffe", "", "\x00", "")

func (d *pdfDocument) pageText(index int) (string, error) {
	p := &pdfPage{pdfDocument: d, inserts: map[int]string{}}
	p.page = requests.Page{ByIndex: &requests.PageByIndex{Document: d.handle, Index: index}}
	text, err := p.read()
	if errors.Is(err, pdferrors.ErrPage) {
		return "", ErrDamaged
	} else if err != nil {
		return "", ErrTooComplex
	}
	return strings.TrimSpace(pdfMarks.Replace(text)), nil
}

func (p *pdfPage) read() (string, error) {
	loaded, err := p.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})
	if err != nil {
		return "", err
	}
	p.text = loaded.TextPage
	defer p.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.text}) //nolint:errcheck // The engine ends with the document.
	if err := p.loadCharacters(); err != nil {
		return "", err
	}
	p.looks, p.boxes = make([]appearance, len(p.characters)), make([]*box, len(p.characters))
	p.findScripts()
	if err := errors.Join(p.findStrokes(), p.readAnnotations()); err != nil {
		return "", err
	}
	var text markedText
	for i, character := range p.characters {
		text.write(p.inserts[i], appearance{})
		if character != 0 {
			text.write(string(character), p.looks[i])
		}
	}
	text.write(p.inserts[len(p.characters)], appearance{})
	return text.String(), nil
}

// loadCharacters asks for all at once, which is several times quicker, unless that leaves some out.
func (p *pdfPage) loadCharacters() error {
	counted, err := p.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.text})
	if err != nil || counted.Count <= 0 {
		return err
	}
	all, err := p.engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: p.text, Count: counted.Count})
	if err != nil {
		return err
	}
	if p.characters = []rune(all.Text); len(p.characters) == counted.Count {
		return nil
	}
	p.characters = make([]rune, counted.Count)
	for i := range p.characters {
		one, err := p.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: p.text, Index: i})
		if err != nil {
			return err
		}
		if p.characters[i] = rune(one.Unicode); i > 0 && utf16.IsSurrogate(p.characters[i-1]) {
			p.characters[i-1], p.characters[i] = utf16.DecodeRune(p.characters[i-1], p.characters[i]), 0
		}
	}
	return nil
}

func (p *pdfPage) isVisible(index int) bool {
	return unicode.IsGraphic(p.characters[index]) && !unicode.IsSpace(p.characters[index])
}

// boxAt is empty for a character whose place PDFium does not know.
func (p *pdfPage) boxAt(index int) box {
	if p.boxes[index] == nil {
		p.boxes[index] = &box{}
		if found, err := p.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.text, Index: index}); err == nil {
			*p.boxes[index] = boxOf(found.Rect)
		}
	}
	return *p.boxes[index]
}

// findScripts marks the digits and signs that are smaller than the character before them, and off its line.
func (p *pdfPage) findScripts() {
	base, last := -1, -1
	for i, character := range p.characters {
		if !p.isVisible(i) {
			continue
		}
		if base >= 0 && strings.ContainsRune("0123456789+-−", character) {
			p.looks[i] = scriptOf(p.boxAt(i), p.boxAt(base), p.boxAt(last))
		}
		if p.looks[i] == (appearance{}) {
			base = i
		} else {
			clear(p.characters[last+1 : i]) // PDFium may have taken the shift for a new line.
		}
		last = i
	}
}

func scriptOf(own, base, before box) appearance {
	size, shift := base.height(), own.bottom-base.bottom
	if own.height() > 0.9*size || math.Abs(own.left-before.right) > 0.15*size {
		return appearance{}
	}
	return appearance{raised: shift > 0.2*size && shift < size, lowered: shift < -0.02*size && shift > -0.6*size}
}

const (
	// maxDrawnObjects spares the search for strokes on a page that is a drawing, such as a map.
	maxDrawnObjects = 5000
	// maxStrokePoints is the height of the thickest line that strikes text out.
	maxStrokePoints = 3
)

// findStrokes looks for thin level lines that were drawn through text, as word processors strike text out.
func (p *pdfPage) findStrokes() error {
	objects, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})
	if err != nil {
		return err
	}
	p.hasDrawings = p.hasDrawings || objects.Count > 0
	if objects.Count > maxDrawnObjects {
		return nil
	}
	for i := range objects.Count {
		object, err := p.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: i})
		if err != nil {
			return err
		}
		kind, err := p.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil || kind.Type != enums.FPDF_PAGEOBJ_PATH {
			continue
		}
		b, err := p.engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
		if err == nil && b.Top-b.Bottom <= maxStrokePoints && b.Right-b.Left > maxStrokePoints {
			p.strikeOut(box{float64(b.Left), float64(b.Right), float64(b.Bottom), float64(b.Top)})
		}
	}
	return nil
}

// strikeOut marks the characters whose middle a stroke crosses. A line that runs far beyond them belongs to a table or a chart.
func (p *pdfPage) strikeOut(stroke box) {
	first, last := -1, -1
	for i := range p.characters {
		if !p.isVisible(i) {
			continue
		}
		b := p.boxAt(i)
		if b.midX() > stroke.left && b.midX() < stroke.right && math.Abs(b.midY()-stroke.midY()) < 0.2*b.height() {
			if first < 0 {
				first = i
			} else if strings.ContainsRune(string(p.characters[last:i]), '\n') {
				break
			}
			last = i
		}
	}
	if first < 0 || max(p.boxAt(first).left-stroke.left, stroke.right-p.boxAt(last).right) > p.boxAt(first).height() {
		return
	}
	for i := first; i <= last; i++ {
		p.looks[i].struck = true
	}
}
