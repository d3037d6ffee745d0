package folder

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "myai-relay/test/seeded"
)

var awkwardPatterns = []string{
	"*.txt", "file?.txt", "[!a-c].txt", "[^a].txt", "[a-c].txt", "[c-a].txt", "[]].txt", "[a-].txt", `[\]a].txt`, "[[:digit:]].txt",
	"[[:nope:]].txt", "[a", "c++", "foo(1).txt", "$RECYCLE.BIN/", "a/**/b", "a/**", "**/b", "a/**/", "**", "***/b", "a**b", "a/*", "a/*/b",
	"doc/frotz", "/frotz", "frotz/", "frotz", `\#hash`, "#hash", `\!bang`, `space\ `, "space  ", " lead", `back\`, "é.txt", "?.txt", "??.txt",
	"*", "*/", "/*", "a[/]b", "a?b", "{a,b}.txt", "a|b", ".*", "/", "b/", "b", "a", "x/b",
}

var awkwardFiles = []string{
	"a.txt", "c.txt", "d.txt", "1.txt", "].txt", "-.txt", "é.txt", "file1.txt", "file12.txt", "c++", "cc", "foo(1).txt", "foo1.txt", "[a",
	"$RECYCLE.BIN/x", "a/b", "a/x/b", "a/x/y/b", "a/a.txt", "a/frotz/x", "a/doc/frotz", "doc/frotz", "frotz", "axb", "b/c", "#hash", "!bang",
	"space ", "space", " lead", "back", "{a,b}.txt", "a|b", ".hidden",
}

func isolateGit(t *testing.T) (home string) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home
}

func git(t *testing.T, dir, input string, args ...string) string {
	command := exec.Command("git", args...)
	command.Dir, command.Stdin = dir, strings.NewReader(input)
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 { // 1: nothing is ignored.
		must(t, err)
	}
	return string(output)
}

func walked(t *testing.T, dir string) (files []string) {
	w := Walker{
		Skip: func(path string, _ bool) bool { return filepath.Base(path) == ".gitignore" },
		Visit: func(path string, _ fs.FileInfo, err error) error {
			files = append(files, path)
			return err
		},
	}
	must(t, w.Walk(t.Context(), dir))
	slices.Sort(files)
	return files
}

func TestIgnoringAgreesWithGit(t *testing.T) {
	home, dir := isolateGit(t), t.TempDir()
	git(t, dir, "", "init", "--quiet")
	for _, file := range awkwardFiles {
		writeFiles(t, dir, map[string]string{file: ""})
	}
	compare := func(fail func(string, ...any), ignoreFiles map[string]string) {
		writeFiles(t, dir, ignoreFiles)
		ignored := strings.Split(git(t, dir, strings.Join(awkwardFiles, "\x00"), "check-ignore", "-z", "--stdin"), "\x00")
		want := slices.DeleteFunc(slices.Sorted(slices.Values(awkwardFiles)), func(file string) bool { return slices.Contains(ignored, file) })
		if got := walked(t, dir); !slices.Equal(got, want) {
			fail("with %q:\n got %q\nwant %q", ignoreFiles, got, want)
		}
	}
	for _, pattern := range awkwardPatterns {
		compare(t.Errorf, map[string]string{".gitignore": pattern})
	}
	line := rapid.Custom(func(r *rapid.T) string {
		return rapid.SampledFrom([]string{"", "!"}).Draw(r, "negation") + rapid.SampledFrom(awkwardPatterns).Draw(r, "pattern")
	})
	file := rapid.Custom(func(r *rapid.T) string {
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "ending")
		return rapid.SampledFrom([]string{"", "\ufeff"}).Draw(r, "mark") + strings.Join(rapid.SliceOfN(line, 0, 4).Draw(r, "lines"), ending) + ending
	})
	rapid.Check(t, func(r *rapid.T) {
		writeFiles(t, home, map[string]string{".config/git/ignore": file.Draw(r, "user")})
		compare(r.Fatalf, map[string]string{
			".gitignore": file.Draw(r, "top"), "a/.gitignore": file.Draw(r, "nested"), ".git/info/exclude": file.Draw(r, "exclude"),
		})
	})
}

func TestIgnoringAboveBelowAndOutsideRepositories(t *testing.T) {
	isolateGit(t)
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		".gitignore": "*.log\n/src/gen\nbuild\n", "src/a.go": "", "src/a.log": "", "src/gen/b.go": "", "build/c.log": "",
		"inner/.git/info/exclude": "/own", "inner/own": "", "inner/d.log": "",
	})
	expectFiles(t, dir, "inner/d.log", "src/a.go")
	must(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	expectFiles(t, filepath.Join(dir, "src"), "a.go")
	expectFiles(t, filepath.Join(dir, "build"), "c.log")
}

func TestTheLastSettingOfTheNearestConfigurationNamesTheUsersExcludes(t *testing.T) {
	home, dir := isolateGit(t), t.TempDir()
	writeFiles(t, home, map[string]string{".gitconfig": "[core]\nexcludesFile = ~/a\n", "a": "a", "b": "b", "c": "c"})
	writeFiles(t, dir, map[string]string{".git/config": "[core]\nexcludesFile = ~/b\nexcludesFile = ~/c\n", "a": "", "b": "", "c": ""})
	expectFiles(t, dir, "a", "b")
}
