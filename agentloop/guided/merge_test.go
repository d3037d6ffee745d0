package guided

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "myai-relay/test/seeded"
)

const module = "import os\n\n\n# Adds.\ndef add(a, b):\n    return a - b\n\n\ndef half(a):\n    return a / 2\n\n\nif __name__ == \"__main__\":\n    print(add(1, 2))\n"

func TestMergeKeepsWhatTheModelLeftOut(t *testing.T) {
	fixed := strings.Replace(module, "a - b", "a + b", 1)
	for name, c := range map[string]struct{ written, mayGo, want string }{
		"whole file":   {written: fixed, want: fixed},
		"one function": {written: "# Adds.\ndef add(a, b):\n    return a + b", want: fixed},
		"new import":   {written: "import re\n\n# Adds.\ndef add(a, b):\n    return a + b\n", want: strings.Replace(fixed, "os\n", "os\nimport re\n", 1)},
		"new function": {written: "def twice(a):\n    return a * 2\n", want: strings.Replace(module, "if __", "def twice(a):\n    return a * 2\n\n\nif __", 1)},
		"removal": {
			written: strings.Replace(module, "def half(a):\n    return a / 2\n\n\n", "", 1), mayGo: "half",
			want: strings.Replace(module, "def half(a):\n    return a / 2\n\n\n", "", 1),
		},
	} {
		if got := merge(module, c.written, func(p part) bool { return p.name != "" && p.name == c.mayGo }); got != c.want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func nothingGoes(part) bool { return false }

func TestMergeKeepsStatementsAndNamesakes(t *testing.T) {
	const script = "def size():\n    return 0\n\n\nif __name__ == \"__main__\":\n    print(size())\n"
	const types = "package a\n\nfunc (a A) Size() int {\n\treturn 2\n}\n\nfunc (b B) Size() int {\n\treturn 0\n}\n"
	const property = "class Cart:\n    @property\n    def size(self):\n        return 2\n\n    @size.setter\n    def size(self, n):\n        self.n = 0\n"
	for _, c := range [][2]string{
		{script, "def size():\n    return 1\n"},
		{types, "func (b B) Size() int {\n\treturn 1\n}\n"},
		{property, "class Cart:\n    @size.setter\n    def size(self, n):\n        self.n = 1\n"},
	} {
		if got := merge(c[0], c[1], nothingGoes); got != strings.Replace(c[0], "0", "1", 1) {
			t.Errorf("%q gave\n%s", c[1], got)
		}
	}
}

func TestAPartIsReplacedWhereItBeginsALine(t *testing.T) {
	if got := replaceLines("READ_LIMIT = 5\nLIMIT = 5\n", "LIMIT = 5\n", "LIMIT = 9\n"); got != "READ_LIMIT = 5\nLIMIT = 9\n" {
		t.Errorf("%q", got)
	}
}

func TestMergeIndentsAMethod(t *testing.T) {
	got := merge("    def size(self):\n        return 0\n\n", "def size(self):\n    return 1\n", nothingGoes)
	if got != "    def size(self):\n        return 1\n\n" {
		t.Errorf("%q", got)
	}
}

func TestMergePutsMethodsInTheirClass(t *testing.T) {
	const python = "class Cart:\n    def add(self):\n        pass\n\n    def size(self):\n        return 0\n"
	const script = "class Cart {\n  add() {\n    go();\n  }\n\n  size() {\n    return 0;\n  }\n}\n"
	for _, c := range [][3]string{
		{python, "def size(self):\n    return 1\n", strings.Replace(python, "0", "1", 1)},
		{python, "class Cart:\n    def size(self):\n        return 1\n", strings.Replace(python, "0", "1", 1)},
		{python, "    def clear(self):\n        pass\n", python + "\n    def clear(self):\n        pass\n"},
		{script, "size() {\n  return 1;\n}\n", strings.Replace(script, "0", "1", 1)},
		{script, "class Cart {\n  size() {\n    return 1;\n  }\n}\n", strings.Replace(script, "0", "1", 1)},
	} {
		if got := merge(c[0], c[1], nothingGoes); got != c[2] {
			t.Errorf("%q gave\n%s", c[1], got)
		}
	}
}

func TestCodeInAReply(t *testing.T) {
	for _, reply := range []string{"x = 1\n", "x = 1\n```", "```\nx = 1\n```\nDone.", "Here:\n```python\nx = 1\n```\nDone."} {
		if got := codeIn(reply, "```"); got != "x = 1\n" {
			t.Errorf("%q: got %q", reply, got)
		}
	}
}

func someCode() *rapid.Generator[string] {
	lines := rapid.SampledFrom([]string{"\n", "def a():\n", "class K:\n", "func b() {\n", "}\n", "# é\n", "    return 1\n", "    def c(self):\n", "x = 1\n", strings.Repeat("word ", 90) + "\n", "end"})
	return rapid.Map(rapid.SliceOfN(lines, 1, 40), func(lines []string) string { return strings.Join(lines, "") })
}

func TestPartsAddUpAndAnUnchangedRewriteChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := someCode().Draw(t, "code")
		parts := smallParts(code)
		if join(parts) != code {
			t.Fatalf("the parts give %q", join(parts))
		}
		for _, p := range parts {
			if !isSmall(p.text) {
				t.Fatalf("a part is too long: %q", p.text)
			}
		}
		if got := merge(code, code, nothingGoes); got != code && !isBlank(code) {
			t.Fatalf("merged to %q", got)
		}
	})
}

func TestMergeLosesNoDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old, written := someCode().Draw(t, "old"), someCode().Draw(t, "written")
		merged := merge(old, written, nothingGoes)
		for _, p := range split(old) {
			if p.name != "" && !strings.Contains(merged, p.heading()) {
				t.Fatalf("%s is gone from %q", p.name, merged)
			}
		}
	})
}

func TestDifferenceIsAnExactEdit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := someCode().Draw(t, "before"), someCode().Draw(t, "after")
		oldString, newString := difference(before, after)
		if strings.Count(before, oldString) != 1 || strings.Replace(before, oldString, newString, 1) != after {
			t.Fatalf("%q to %q", oldString, newString)
		}
	})
}

func TestOnlyNearLinesAreTakenFromAFunctionWrittenAnew(t *testing.T) {
	const old = "def take(n):\n    if n >= stock(a):\n        raise Empty(a)\n"
	got := withNearLines(old, "def take(n):\n    if stock(a) < n:\n        raise Empty(f\"There is too little of {a}.\")\n")
	if got != strings.Replace(old, "n >= stock(a)", "stock(a) < n", 1) {
		t.Error(got)
	}
}
