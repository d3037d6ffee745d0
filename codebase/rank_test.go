package codebase

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestQuestionsFindTheirFile(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"net/client.go":      "func parseHTTPHeader(line string) {}\n",
		"sync/group.go":      "type WaitGroup struct{}\n",
		"jobs.py":            "def retry_failed_jobs(): pass\n",
		"billing/invoice.rb": "amount * rate\n",
		"docs/été.md":        "# Données\nLe cœur du système gère les échéances.\n",
		"decomposed.txt":     "un cafe\u0301 serre\u0301\n",
		"zh.md":              "用户登录失败时记录日志\n",
		"ja.md":              "データベースの接続を閉じる\n",
		"ko.md":              "사용자를 삭제합니다\n",
		"ru.md":              "Проверка Пароля\n",
		"v4.txt":             "Version 4.2 is out\n",
		"v5.txt":             "Version 5.1 is out\n",
	})
	for question, want := range map[string]string{
		"where is the http header parsed?": "net/client.go",
		"parse_http_header":                "net/client.go",
		"waitgroup":                        "sync/group.go",
		"retrying a job":                   "jobs.py",
		"invoices":                         "billing/invoice.rb",
		"l’echeance":                       "docs/été.md",
		"COEUR":                            "docs/été.md",
		"ete":                              "docs/été.md",
		"café":                             "decomposed.txt",
		"登录失败怎么办":                          "zh.md",
		"データベース":                           "ja.md",
		"사용자":                              "ko.md",
		"проверка":                         "ru.md",
		"version 5.1":                      "v5.txt",
	} {
		if got := pathsOf(folder.Search(question, 3)); len(got) == 0 || got[0] != want {
			t.Errorf("%q found %q, want %s first", question, got, want)
		}
	}
	for _, question := range []string{"", "  ", "?!", "zebra", "\xff\x00", "_", strings.Repeat("é", 1<<20)} {
		if got := folder.Search(question, 3); len(got) != 0 {
			t.Errorf("%.20q found %v", question, got)
		}
	}
}

func TestSourceComesFirstUnlessTheQuestionAsksOtherwise(t *testing.T) {
	text := "refresh the session token\n"
	folder := folderOf(t, map[string]string{
		"z/auth.go": text, "auth_test.go": text, "guide.md": text, "auth.pb.go": text, "testdata/a.go": text, "examples/a.go": text,
	})
	for question, want := range map[string]string{
		"session token":                   "z/auth.go",
		"which tests cover session token": "auth_test.go",
		"docs on the session token":       "guide.md",
		"generated session token":         "auth.pb.go",
		"an example of a session token":   "examples/a.go",
	} {
		expectPaths(t, pathsOf(folder.Search(question, 1)), want)
	}
}

func TestADeclarationOutranksItsUses(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"a.ts": "loadConfig(a);\nloadConfig(b);\n",
		"b.ts": "export function loadConfig(path) {\n  return read(path);\n}\n",
	})
	expectPaths(t, pathsOf(folder.Search("where is loadConfig defined", 5)), "b.ts", "a.ts")
}

func TestFilesRankAlikeHoweverTheyWereSaved(t *testing.T) {
	step := "// Résumé\nfunc step() {\n\twork()\n}\n\n"
	text := strings.Repeat(step, 17) + "func step17() {}\n" + strings.Repeat(step, 12)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(text, "\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	search := func(saved string) string {
		var shown strings.Builder
		for _, hit := range folderOf(t, map[string]string{"my file.go": saved}).Search("resume step17", 5) {
			fmt.Fprintln(&shown, hit.Path, hit.Start, hit.End, hit.Score)
		}
		return shown.String()
	}
	want := search(text)
	for name, saved := range map[string]string{
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\ufeff" + text, "UTF-16": string(wide),
	} {
		if got := search(saved); want == "" || got != want {
			t.Errorf("with %s:\n%swant:\n%s", name, got, want)
		}
	}
}

func TestSettingsChangelogsAndGuidesAreFoundWhenAskedFor(t *testing.T) {
	text := "refresh the session token\n"
	folder := folderOf(t, map[string]string{"z.go": text, "a.yaml": text + "port: 80\n", "CHANGES.md": text, "b.md": text})
	for question, want := range map[string]string{
		"session token":                     "z.go",
		"which port":                        "a.yaml",
		"settings of the session token":     "a.yaml",
		"history of the session token":      "CHANGES.md",
		"How do I refresh a session token?": "b.md",
	} {
		expectPaths(t, pathsOf(folder.Search(question, 1)), want)
	}
}

func TestManyTestsDoNotHideTheirSource(t *testing.T) {
	files := map[string]string{"store.go": "expire\n"}
	for i := range 12 {
		files[fmt.Sprint("tests/case", i, ".go")] = "an idle session must expire\n"
	}
	if got := pathsOf(folderOf(t, files).Search("idle session expire", 5)); !slices.Contains(got, "store.go") {
		t.Errorf("found %q", got)
	}
}

func TestATestLiftsTheFileThatItIsNamedAfter(t *testing.T) {
	folder := folderOf(t, map[string]string{"a.py": "round\n", "tax.py": "round\n", "tests/test_tax.py": "round half cents up\n"})
	got := slices.DeleteFunc(pathsOf(folder.Search("round half cents", 5)), func(path string) bool { return path == "tests/test_tax.py" })
	expectPaths(t, got, "tax.py", "a.py")
}

func TestWordsBeforeAColonSayWhereToLook(t *testing.T) {
	folder := folderOf(t, map[string]string{"cors/main.go": "header\n", "a.go": "vary header cors\n", "b.go": "other\n"})
	expectPaths(t, pathsOf(folder.Search("fix(cors): vary header", 1)), "cors/main.go")
}
