package attachment

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samyfodil/wazy"
	"pgregory.net/rapid"

	_ "myai-relay/test/seeded"
)

// reader keeps the compiled PDF engine from run to run, as a host does.
var reader = func() Reader {
	cache, _ := os.UserCacheDir()
	return Reader{CacheDir: filepath.Join(cmp.Or(cache, os.TempDir()), "myai-relay-test", "pdf")}
}()

func sample(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// zipOf takes names and contents in turn.
func zipOf(parts ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(parts); i += 2 {
		part, _ := archive.Create(parts[i]) // Writing to memory does not fail.
		_, _ = part.Write([]byte(parts[i+1]))
	}
	archive.Close()
	return data.Bytes()
}

func docxOf(body string) []byte {
	return zipOf("word/document.xml", "<document><body>"+body+"</body></document>")
}

// bomb claims to unpack to a size, which archive/zip would hold it to.
func bomb(size uint64) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate, UncompressedSize64: size})
	archive.Close()
	return data.Bytes()
}

// blankPDF has no index of its objects, which PDF readers then rebuild.
func blankPDF(pages int) []byte {
	return fmt.Appendf(nil, `%%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Count %d /Kids [%s]>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792]>> endobj
trailer <</Root 1 0 R>>`, pages, strings.Repeat("3 0 R ", pages))
}

var patientInterpreter = pdfEngine{wazy.NewRuntimeConfigInterpreter(), MaxPDFTime, maxInterpretedPages}

func TestAShortPDFReadsTheSameBeforePDFiumIsCompiled(t *testing.T) {
	data := sample(t, "report.pdf")
	want, wantErr := reader.readCompiled(t.Context(), data)
	got, err := patientInterpreter.read(t.Context(), data)
	if wantErr != nil || err != nil || got != want {
		t.Errorf("got %q, %v; want %q, %v", got, err, want, wantErr)
	}
}

func TestALongPDFIsLeftToTheCompiler(t *testing.T) {
	data := blankPDF(maxInterpretedPages + 1)
	if _, err := patientInterpreter.read(t.Context(), data); !errors.Is(err, errPastLimits) {
		t.Errorf("the interpreter gave %v", err)
	}
	if _, err := reader.Text(t.Context(), "a.pdf", data); !errors.Is(err, ErrEmpty) || !reader.isCompiled() {
		t.Errorf("got %v, and compiled is %t", err, reader.isCompiled())
	}
}

func TestText(t *testing.T) {
	const pdfText = "# Page 1\n\nRapport d’été\nThe efficient office workflow: œuvre, naïve café.\nItem Price\nKettle 12.50\n\n# Page 2\n\nSecond page text.\n\n"
	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"windows.txt", []byte("\ufeffé\r\nb\r\n"), "é\nb\n"},
		{"wide.txt", []byte("\xff\xfe\xe9\x00\r\x00\n\x00"), "é\n"},
		{"empty.txt", nil, ""},
		{"notes.md", []byte("A PDF starts with %PDF-1.7"), "A PDF starts with %PDF-1.7"},
		{"report.docx", sample(t, "report.docx"), "# Rapport d’été\nThe bold\tword\n- first\n| Item | Price |\n| Kettle | 12.50 |\nConfidential\n"},
		{"tracked.docx", docxOf(`<p><del><r><delText>old</delText></r></del><ins><r><t>new</t></r></ins><moveFrom><r><t>moved</t></r></moveFrom></p>`), "new\n"},
		{"box.docx", docxOf(`<p><r><Choice><p><r><t>box</t></r></p></Choice><Fallback><p><r><t>box</t></r></p></Fallback></r></p>`), "box\n"},
		{"a PDF without its extension", sample(t, "report.pdf"), pdfText},
	} {
		if got, err := reader.Text(t.Context(), c.name, c.data); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestRefusalsNameTheFileAndTheCause(t *testing.T) {
	for _, c := range []struct {
		name string
		data []byte
		want Reason
	}{
		{"scanned.pdf", sample(t, "scanned.pdf"), ErrScanned},
		{"locked.pdf", sample(t, "locked.pdf"), ErrEncrypted},
		{"cut.pdf", sample(t, "report.pdf")[:5000], ErrDamaged},
		{"page.pdf", []byte("<html>Please sign in</html>"), ErrDamaged},
		{"nothing.pdf", nil, ErrEmpty},
		{"blank.pdf", blankPDF(2), ErrEmpty},
		{"nothing.docx", nil, ErrEmpty},
		{"locked.docx", sample(t, "locked.docx"), ErrEncrypted},
		{"cut.docx", sample(t, "report.docx")[:1000], ErrDamaged},
		{"unclosed.docx", docxOf("<p><r><t>text"), ErrDamaged},
		{"deep.docx", docxOf(strings.Repeat("<p>", 1000) + strings.Repeat("</p>", 1000)), ErrDamaged},
		{"bomb.docx", bomb(8 << 30), ErrTooMuchMarkup},
		{"scanned.docx", zipOf("word/document.xml", "<document/>", "word/media/image1.png", ""), ErrScanned},
		{"blank.docx", docxOf("<p/>"), ErrEmpty},
		{"old.doc", []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), ErrOldOffice},
		{"sheet.xlsx", zipOf("xl/workbook.xml", ""), ErrUnknown},
		{"program", []byte("\x7fELF\x00\xff"), ErrUnknown},
		{"export.txt", []byte("name\x00\x00"), ErrZeroBytes},
		{"latin.txt", []byte("r\xe9sum\xe9"), ErrEncoding},
	} {
		_, err := reader.Text(t.Context(), c.name, c.data)
		if !errors.Is(err, c.want) || !strings.HasPrefix(err.Error(), c.name+" ") {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestCancellingIsNotBlamedOnTheFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"report.pdf", "report.docx"} {
		if _, err := reader.Text(ctx, name, sample(t, name)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnyChangeToADocxGivesTextOrARefusal(t *testing.T) {
	whole := sample(t, "report.docx")
	rapid.Check(t, func(r *rapid.T) {
		data := bytes.Clone(whole)
		data[rapid.IntRange(0, len(data)-1).Draw(r, "at")] = rapid.Byte().Draw(r, "value")
		text, err := reader.Text(t.Context(), "a.docx", data)
		if _, refused := errors.AsType[*Error](err); !refused && (err != nil || text == "") {
			r.Fatalf("got %q, %v", text, err)
		}
	})
}
