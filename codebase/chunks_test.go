package codebase

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "myai-relay/test/seeded"
)

func TestDeclaredName(t *testing.T) {
	for line, want := range map[string]string{
		"func (s *Server) Close() error {":           "Close",
		"type Server struct {":                       "Server",
		"async def fetch_all(self):":                 "fetch_all",
		"class Paginator:":                           "Paginator",
		"export default async function* walk(a) {":   "walk",
		"export const limit = 3;":                    "limit",
		"const onClick = (event) => {":               "onClick",
		"private async send(body: Buffer): void {":   "send",
		"pub(crate) const fn new() -> Self {":        "new",
		"impl<T: Send> Sender<T> {":                  "Sender",
		"public static List<String> parse(int a) {":  "parse",
		"static int *lookup_entry(const char *name)": "lookup_entry",
		"const total = sum(items);":                  "",
		"if (ready) {":                               "",
		"return compute(a)":                          "",
		"print(total)":                               "",
		`describe("a thing", () => {`:                "",
		"type = kind":                                "",
		"// func Old() {":                            "",
	} {
		if got := declaredName(line); got != want {
			t.Errorf("%q declares %q, want %q", line, got, want)
		}
	}
}

func TestChunksStartAtDeclarationsAndHeadings(t *testing.T) {
	body := strings.Repeat("  step()\n", minChunkLines)
	for path, text := range map[string]string{
		"a.go":  "func a() {\n" + body + "}\n// Second is next.\nfunc b() {\n" + body + "}\n",
		"a.py":  "def a():\n" + body + "@Second\ndef b():\n" + body,
		"a.md":  "# First\n" + body + "```sh\n# a comment\n```\n\n## Second\n" + body,
		"a.rst": "First\n=====\n" + body + "\nSecond\n------\n" + body,
	} {
		var c chunker
		c.split(path, text)
		if len(c.spans) != 2 {
			t.Fatalf("%s has %d chunks, want 2", path, len(c.spans))
		}
		if first, _, _ := strings.Cut(text[c.spans[1].From:], "\n"); !strings.Contains(first, "Second") {
			t.Errorf("the second chunk of %s starts with %q", path, first)
		}
	}
}

func TestChunksCoverTheTextWithinTheirLimits(t *testing.T) {
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{"\n", "\n\n", "func a() {\n", "// note\n", "# Title\n", "x\n", "  ", "export ", "const ", "pub("}),
		rapid.Custom(func(t *rapid.T) string {
			return strings.Repeat(rapid.SampledFrom([]string{"é", "word ", "語", "y\n", "// c\n"}).Draw(t, "unit"), rapid.IntRange(1, 1500).Draw(t, "times"))
		}),
		rapid.String(),
	)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(t, "pieces"), "")
		path := rapid.SampledFrom([]string{"a.go", "a.md"}).Draw(t, "path")
		b := newBuilder()
		b.add(entry{Path: path}, text)
		var covered uint32
		for _, s := range b.chunker.spans {
			chunk := text[s.From:s.To]
			lineOf := func(offset uint32) uint32 { return uint32(strings.Count(text[:offset], "\n") + 1) }
			switch {
			case s.From < covered || strings.TrimSpace(text[covered:s.From]) != "":
				t.Fatalf("%+v overlaps or leaves a gap after %d", s, covered)
			case len(chunk) > maxChunkBytes || s.End-s.Start >= maxChunkLines || !utf8.ValidString(chunk):
				t.Fatalf("%+v is too long or cuts a character", s)
			case s.Start != lineOf(s.From) || s.End != lineOf(s.To):
				t.Fatalf("%+v has the wrong lines", s)
			}
			covered = s.To
		}
		if strings.TrimSpace(text[covered:]) != "" {
			t.Fatalf("the text after %d is lost", covered)
		}
	})
}
