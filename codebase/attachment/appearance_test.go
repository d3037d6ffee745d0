package attachment

import (
	"fmt"
	"strings"
	"testing"
)

func run(format, text string) string { return "<r><rPr>" + format + "</rPr><t>" + text + "</t></r>" }

func paragraph(format string, runs ...string) string {
	return "<p><pPr>" + format + "</pPr>" + strings.Join(runs, "") + "</p>"
}

func item(list, level int, text string) string {
	return paragraph(fmt.Sprintf(`<numPr><ilvl val="%d"/><numId val="%d"/></numPr>`, level, list), run("", text))
}

func cell(format, text string) string {
	return "<tc><tcPr>" + format + "</tcPr>" + paragraph("", run("", text)) + "</tc>"
}

const (
	testStyles = `<styles>
		<style styleId="Titre1"><name val="heading 1"/><pPr><numPr><numId val="3"/></numPr></pPr></style>
		<style styleId="Clause"><pPr><numPr><numId val="1"/></numPr></pPr></style>
		<style styleId="MyClause"><basedOn val="Clause"/></style>
		<style styleId="Gone"><basedOn val="Gone"/><rPr><strike/></rPr></style></styles>`
	testNumbering = `<numbering>
		<abstractNum abstractNumId="0">
			<lvl ilvl="0"><start val="1"/><numFmt val="decimal"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl>
			<lvl ilvl="2"><numFmt val="bullet"/><lvlText val="o"/></lvl></abstractNum>
		<abstractNum abstractNumId="1">
			<lvl ilvl="0"><start val="4"/><numFmt val="upperRoman"/><lvlText val="Article %1"/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="decimalZero"/><isLgl/><lvlText val="%1.%2"/></lvl></abstractNum>
		<num numId="1"><abstractNumId val="0"/></num>
		<num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num>
		<num numId="3"><abstractNumId val="1"/></num></numbering>`
	testFootnotes = `<footnotes><footnote id="0"><p><r><separator/></r></p></footnote><footnote id="7"><p><r><t> Source.</t></r></p></footnote></footnotes>`
	raised        = `<vertAlign val="superscript"/>`
)

func TestADocxReadsAsItLooks(t *testing.T) {
	const note = "[^1]: Source.\n"
	for name, c := range map[string]struct{ body, want string }{
		"scripts": {
			paragraph("", run("", "10"), run(raised, "-"), run(raised, "6 "), run("", "H"), run(`<vertAlign val="subscript"/>`, "2"), run("", "O x"), run(raised, "n")),
			"10⁻⁶ H₂O x^(n)\n",
		},
		"struck out": {
			paragraph("", run("<strike/>", "5"), run(`<rStyle val="Gone"/>`, "00"), run(`<rStyle val="Gone"/><strike val="0"/>`, "400"), run("<vanish/>", "hidden")),
			"~~500~~400\n",
		},
		"an earlier format": {paragraph("", run("<rPrChange><rPr><strike/></rPr></rPrChange>", "kept")), "kept\n"},
		"numbers": {
			item(1, 0, "a") + item(1, 1, "b") + item(1, 1, "c") + item(1, 2, "d") + paragraph(`<pStyle val="MyClause"/>`, run("", "e")) +
				item(1, 1, "f") + item(0, 0, "g") + item(2, 0, "h") + item(2, 0, "i"),
			"1. a\n  1(a) b\n  1(b) c\n    - d\n2. e\n  2(a) f\ng\n1. h\n2. i\n",
		},
		"a deleted clause": {
			paragraph(`<pStyle val="Clause"/><rPr><del/></rPr>`, "<del><r><delText>old</delText></r></del>") + item(1, 0, "new"), "1. new\n",
		},
		"headings": {paragraph(`<pStyle val="Titre1"/>`, run("", "Rent")) + item(3, 1, "Due"), "# Article IV Rent\n  4.01 Due\n"},
		"merged cells": {
			"<tbl><tr>" + cell(`<gridSpan val="2"/>`, "Total") + cell(`<vMerge val="restart"/>`, "9|9") + `</tr><tr><trPr><gridBefore val="1"/></trPr>` +
				cell("", "b") + cell("<vMerge/>", "") + "</tr></tbl>",
			"| Total | [merged left] | 9\\|9 |\n| | b | [merged above] |\n",
		},
		"a footnote": {paragraph("", run("", "100"), "<r><rPr>"+raised+`</rPr><footnoteReference id="7"/></r>`), "100[^1]\n"},
		"fields and symbols": {
			paragraph("", `<r><fldChar><ffData><checkBox><default val="0"/><checked/></checkBox></ffData></fldChar><instrText>FORMCHECKBOX</instrText></r>`,
				`<r><fldChar><ffData><ddList><result val="1"/><listEntry val="5 "/><listEntry val="10 "/></ddList></ffData></fldChar></r>`,
				`<r><sym font="Symbol" char="F06D"/><t>g</t></r>`),
			"☒10 μg\n",
		},
		"an equation": {paragraph("", "<oMath><f><num>"+run("", "1")+"</num><den><sSup><e>"+run("", "x")+"</e><sup>"+run("", "2")+"</sup></sSup></den></f></oMath>"), "(1)/(x^(2))\n"},
	} {
		data := zipOf("word/document.xml", "<document><body>"+c.body+"</body></document>",
			"word/styles.xml", testStyles, "word/numbering.xml", testNumbering, "word/footnotes.xml", testFootnotes)
		if got, err := reader.Text(t.Context(), "a.docx", data); err != nil || got != c.want+note {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want+note)
		}
	}
}

// pdfOf makes a page that draws content and has the annotations. Its table of offsets is left for PDFium to rebuild.
func pdfOf(content string, annotations ...string) []byte {
	var listed, objects string
	for i, annotation := range annotations {
		listed += fmt.Sprintf("%d 0 R ", 5+i)
		objects += fmt.Sprintf("%d 0 obj <</Type/Annot %s>> endobj\n", 5+i, annotation)
	}
	return fmt.Appendf(nil, `%%PDF-1.7
1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[%[1]s]>>>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[%[1]s]
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length %d>> stream
%s
endstream endobj
%strailer <</Root 1 0 R>>
%%%%EOF`, listed, len(content), content, objects)
}

func TestAPDFReadsAsItLooks(t *testing.T) {
	at := func(x, y int, text string) string {
		return fmt.Sprintf("BT /F 12 Tf %d %d Td (%s) Tj ET\n", x, y, text)
	}
	field := func(name string, x, y, width int, rest string) string {
		return fmt.Sprintf("/Subtype/Widget/T(%s)/Rect[%d %d %d %d]%s", name, x, y-4, x+width, y+12, rest)
	}
	const ticked = "/FT/Btn/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>"
	data := pdfOf(
		at(50, 750, "Work:")+at(300, 750, "Country:")+at(70, 720, "Urgent")+at(170, 720, "Paid")+at(50, 690, "Signed by")+at(50, 640, "PIN")+at(50, 610, "Date")+
			"BT /F 12 Tf 50 580 Td (Dose: 10) Tj /F 8 Tf 5 Ts (-6) Tj /F 12 Tf 0 Ts ( g of H) Tj /F 8 Tf -2 Ts (2) Tj /F 12 Tf 0 Ts (O) Tj /F 8 Tf (12) Tj ET\n"+
			at(50, 550, "500 400")+"50 553 20 0.6 re f\n"+at(50, 520, "old new")+
			at(50, 490, "underlined")+"50 488 56 0.6 re f\n"+at(150, 460, "on a grid line")+"50 463 400 0.6 re f\n",
		field("work", 100, 750, 150, "/FT/Tx/V(Roof repair)"),
		field("country", 360, 750, 100, "/FT/Ch/Ff 131072/V(fr)/Opt[[(de)(Germany)][(fr)(France)]]"),
		field("urgent", 50, 720, 14, ticked),
		field("paid", 150, 720, 14, "/FT/Btn/V/Off/AS/Off"),
		field("signer", 50, 672, 200, "/FT/Tx/V<FEFF005A006F00E9>"),
		field("pin", 100, 640, 50, "/FT/Tx/Ff 8192/V(1234)"),
		field("hidden", 200, 640, 50, "/F 2/FT/Tx/V(unseen)"),
		field("total", 400, 100, 50, "/FT/Tx/V(4,250.00)"),
		"/Subtype/FreeText/Rect[100 606 200 622]/Contents(2 May)",
		"/Subtype/StrikeOut/Rect[50 517 66 530]/QuadPoints[50 530 66 530 50 517 66 517]",
	)
	const want = "# Page 1\n\nWork: [Roof repair] Country: [France]\n☒ Urgent ☐ Paid\nSigned by [Zoé]\nPIN [•••]\nDate [2 May]\n" +
		"Dose: 10⁻⁶ g of H₂O12\n~~500~~ 400\n~~old~~ new\nunderlined\non a grid line\ntotal: [4,250.00]\n\n"
	if got, err := reader.Text(t.Context(), "form.pdf", data); err != nil || got != want {
		t.Errorf("got %v\n%s\nwant\n%s", err, got, want)
	}
}
