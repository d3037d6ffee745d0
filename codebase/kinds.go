package codebase

import (
	"path"
	"slices"
	"strings"
)

// A kind is what a file is for. Most questions are about source code.
type kind uint8

const (
	kindSource kind = iota
	kindTest
	kindFixture
	kindDoc
	kindExample
	kindGenerated
	kindTranslation
	kindCount
)

// kinds holds each kind's weight, and the words by which a question asks for it.
var kinds = [kindCount]struct {
	weight  float32
	askedBy map[string]bool
}{
	kindSource:      {1, nil},
	kindTest:        {0.65, wordSet("test tests tested testing spec specs unittest benchmark benchmarks teste testee")},
	kindFixture:     {0.5, wordSet("fixture fixtures testdata golden snapshot snapshots")},
	kindDoc:         {0.75, wordSet("doc docs documentation documented readme guide manual tutorial changelog notes documente")},
	kindExample:     {0.75, wordSet("example examples sample samples demo exemple exemples")}, //nolint:misspell // French.
	kindGenerated:   {0.6, wordSet("generated genere")},
	kindTranslation: {0.6, wordSet("translation translations translated traduction traductions traduit")},
}

var (
	proseExtensions       = wordSet(".md .markdown .mdx .rst .txt .adoc .org .tex .pdf .docx")
	translationExtensions = wordSet(".po .pot .xlf .xliff .strings .arb")
	fixtureFolders        = wordSet("testdata fixtures __fixtures__ __snapshots__")
	testFolders           = wordSet("test tests __tests__ spec specs e2e")
	exampleFolders        = wordSet("example examples samples demo demos")
	generatedFolders      = wordSet("dist generated __generated__ vendor third_party")
	testNameParts         = wordSet("test tests spec conftest")
	generatedNameParts    = wordSet("gen generated pb pb2")
)

// generatedMarkBytes is how far into a file its generator's mark is looked for.
const generatedMarkBytes = 1000

func isProse(file string) bool {
	name := strings.ToLower(path.Base(file))
	return proseExtensions[path.Ext(name)] && name != "cmakelists.txt" && !strings.HasPrefix(name, "requirements") || name == "readme"
}

func kindOf(file, text string) kind {
	folders := strings.Split(strings.ToLower(path.Dir(file)), "/")
	inAny := func(set map[string]bool) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return set[folder] })
	}
	extension := path.Ext(file)
	parts := appendParts(nil, "_"+strings.NewReplacer(".", "_", "-", "_").Replace(strings.TrimSuffix(path.Base(file), extension)))
	var first, last string
	if len(parts) > 1 {
		first, last = strings.ToLower(parts[0]), strings.ToLower(parts[len(parts)-1])
	}
	head := text[:min(len(text), generatedMarkBytes)]
	switch {
	case inAny(fixtureFolders):
		return kindFixture
	case isProse(file):
		return kindDoc
	case inAny(testFolders) || first == "test" || testNameParts[last]:
		return kindTest
	case inAny(generatedFolders) || generatedNameParts[last] || strings.Contains(head, "DO NOT EDIT") || strings.Contains(head, "@generated"):
		return kindGenerated
	case translationExtensions[extension]:
		return kindTranslation
	case inAny(exampleFolders):
		return kindExample
	}
	return kindSource
}
