package rich

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"myai-relay/gateway/telegram/bottest"
)

func TestMarkdownBecomesBlocks(t *testing.T) {
	para := func(text string) string { return `{"type":"paragraph","text":` + text + `}` }
	for markdown, want := range map[string]string{
		"## Title":     `{"type":"heading","text":"Title","size":2}`,
		"a\r\nb":       para(`"a\nb"`),
		"`x`":          para(`{"type":"marked","text":{"type":"code","text":"x"}}`),
		"**b** ~~s~~":  para(`[{"type":"bold","text":"b"}," ",{"type":"strikethrough","text":"s"}]`),
		"see notes.md": para(`"see notes.md"`),
		"[notes](docs/n.md) [x](javascript:alert(1)) [y](tg://user?id=1)": para(`"notes x y"`),
		"[a](https://example.org/a)":                                      para(`{"type":"url","text":"a","url":"https://example.org/a"}`),
		"![alt](https://example.org/?d=1)":                                para(`"alt"`),
		"a <b>c &amp; \\*":                                                para(`"a <b>c & *"`),
		"\x1b[2J &#x202E;":                                                para(`"‹U+001B›[2J ‹U+202E›"`),
		"<img src=x>":                                                     `{"type":"pre","text":"<img src=x>","language":"html"}`,
		"```go run\na\n\n b\n```":                                         `{"type":"pre","text":"a\n\n b","language":"go"}`,
		"> q":                                                             `{"type":"blockquote","blocks":[` + para(`"q"`) + `]}`,
		"3. a\n   - [x] b\n   - [ ] c": `{"type":"list","items":[{"blocks":[` + para(`"a"`) + `,{"type":"list","items":[{"blocks":[` +
			para(`"☑ b"`) + `]},{"blocks":[` + para(`"☐ c"`) + `]}]}],"value":3,"type":"1"}]}`,
		"a|b\n:-:|-:\n1|2": `{"type":"table","cells":[[{"text":"a","is_header":true,"align":"center","valign":"top"},` +
			`{"text":"b","is_header":true,"align":"right","valign":"top"}],[{"text":"1","align":"center","valign":"top"},` +
			`{"text":"2","align":"right","valign":"top"}]],"is_bordered":true}`,
	} {
		got, _ := json.Marshal(Answer(markdown).Message())
		if want = `{"blocks":[` + want + `],"skip_entity_detection":true}`; canonical(t, string(got)) != canonical(t, want) {
			t.Errorf("%q\n got %s\nwant %s", markdown, got, want)
		}
	}
}

func canonical(t *testing.T, text string) string {
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%#v", value)
}

func TestEndlessNestingIsNotParsed(t *testing.T) {
	if got := File(strings.Repeat("- ", 100_000) + "end"); len(got) != 1 || got[0].kind != code {
		t.Error("it should be shown as written")
	}
}

func TestAFileIsUnwrapped(t *testing.T) {
	if got := File("one\ntwo  \nthree").Plain()[0].Text; got != "one two\nthree" {
		t.Errorf("got %q", got)
	}
}

func TestPlainKeepsTheTextAndLinksNoFileName(t *testing.T) {
	plain := Answer("# 😀 notes.md\n\n1. [a](https://example.org/a.md)\n   - b\n\n> q\n\nx|y\n-|-\n1|2").Plain()[0]
	if want := "😀 notes.md\n\n1. a (https://example.org/a.md)\n  • b\n\n> q\n\nx | y\n1 | 2"; plain.Text != want {
		t.Errorf("got %q", plain.Text)
	}
	if e := plain.Entities; len(e) != 1 || e[0].Type != "code" || e[0].Offset != 3 || e[0].Length != len("notes.md") {
		t.Errorf("got %+v", e)
	}
	if e := Answer(strings.Repeat("a.md ", 200)).Plain()[0].Entities; len(e) != 1 || e[0].Type != "pre" {
		t.Errorf("too many names should make one block, got %d entities", len(e))
	}
}

func TestPagesOfCodeAreCodeAndEndWithALine(t *testing.T) {
	source := strings.Repeat("func été() {} // ``` not a fence\n", 1000)
	pages := Document{Code(source, "go")}.Pages()
	var whole strings.Builder
	for i, page := range pages {
		text := page[0].text[0].text
		if len(page) != 1 || page[0].kind != code || page[0].detail != "go" || (i < len(pages)-1 && !strings.HasSuffix(text, "\n")) {
			t.Fatalf("page %d is %+v", i, page)
		}
		whole.WriteString(text)
	}
	if whole.String()+"\n" != source {
		t.Error("the pages do not add up to the file")
	}
}

func TestAShortCodeBlockMovesWholeToTheNextPage(t *testing.T) {
	pages := File(strings.Repeat("word ", 600) + "\n\n```\n" + strings.Repeat("line\n", 300) + "```").Pages()
	if len(pages) != 2 || len(pages[0]) != 1 || pages[1][0].kind != code {
		t.Errorf("got %d pages", len(pages))
	}
}

func TestEachPartOfATableHasItsHeader(t *testing.T) {
	parts := Answer("name|n\n-|-\n" + strings.Repeat("a|1\n", 1200)).Messages()
	for _, part := range parts {
		if text, err := bottest.CheckRich(part.Message()); err != nil || !strings.HasPrefix(text, "name\nn\na\n") {
			t.Errorf("%.20q: %v", text, err)
		}
	}
	if len(parts) != 3 {
		t.Errorf("got %d parts", len(parts))
	}
}

// shapes are Markdown in which each ¤ must come out once.
var shapes = []func(count int) string{
	func(n int) string { return strings.Repeat("¤ word ", n) },
	func(n int) string { return strings.Repeat("¤😀", n) },
	func(n int) string { return strings.Repeat("# ¤\n\n---\n", n) },
	func(n int) string { return strings.Repeat("- ¤\n  1. **¤**\n-\n", n) },
	func(n int) string { return "```\n" + strings.Repeat("¤ code line\n", n) + "```" },
	func(n int) string { return "h|h\n-|-\n" + strings.Repeat("¤|`¤`\n", n) },
	func(n int) string { return "h|h\n-|-\n¤|" + strings.Repeat("¤ ", n) },
	func(int) string {
		return strings.Repeat("h|", 30) + "\n" + strings.Repeat("-|", 30) + "\n" + strings.Repeat("¤|", 30)
	},
	func(n int) string {
		return strings.Repeat("> - ", n%40) + "[***~~`¤`~~***](https://example.org) " + strings.Repeat("¤ ", n)
	},
	func(n int) string {
		return "[" + strings.Repeat("¤ ", n) + "](https://example.org/" + strings.Repeat("x", n%1200) + ")"
	},
}

func TestNothingIsLostToALimit(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "9")
		_ = flag.Set("rapid.checks", "30")
	}
	rapid.Check(t, func(t *rapid.T) {
		var pieces []string
		for range rapid.IntRange(1, 4).Draw(t, "shapes") {
			shape := shapes[rapid.IntRange(0, len(shapes)-1).Draw(t, "shape")]
			pieces = append(pieces, shape(rapid.SampledFrom([]int{1, 7, 180, 520, 1100, 4500}).Draw(t, "count")))
		}
		markdown := strings.Join(pieces, "\n\n.\n\n")
		document := Document{Folded("summary", Answer(markdown))}
		for _, parts := range [][]Document{document.Messages(), document.Pages()} {
			inRich, inPlain := countMarks(t, parts)
			if want := strings.Count(markdown, "¤"); inRich != want || inPlain != want {
				t.Fatalf("of %d marks, %d came out rich and %d plain", want, inRich, inPlain)
			}
		}
	})
}

func countMarks(t *rapid.T, parts []Document) (inRich, inPlain int) {
	for _, part := range parts {
		text, err := bottest.CheckRich(part.Message())
		if err != nil {
			t.Fatal(err)
		}
		inRich += strings.Count(text, "¤")
		for _, plain := range part.Plain() {
			if len(utf16.Encode([]rune(plain.Text))) > 4096 {
				t.Fatal("a plain message is too long")
			}
			inPlain += strings.Count(plain.Text, "¤")
		}
	}
	return inRich, inPlain
}

func BenchmarkAwkwardFiles(b *testing.B) {
	for name, piece := range map[string]string{"prose": "Some *words* here.\n\n", "quotes": ">", "lists": "- ", "brackets": "[a](", "stars": "*a "} {
		markdown := strings.Repeat(piece, 256<<10/len(piece)) + "end"
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				File(markdown).Pages()[0].Message()
			}
		})
	}
}
