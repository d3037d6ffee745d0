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
	kindSettings
	kindChangelog
	kindCount
)

// kinds holds each kind's weight, and the words by which a question asks for it.
var kinds = [kindCount]struct {
	weight  float32
	askedBy map[string]bool
}{
	kindSource:      {1, nil},
	kindTest:        {0.5, wordSet("test tests tested testing spec specs unittest benchmark benchmarks teste testee")},
	kindFixture:     {0.5, wordSet("fixture fixtures testdata golden snapshot snapshots")},
	kindDoc:         {0.68, wordSet("doc docs documentation documented readme guide manual tutorial notes documente")},
	kindExample:     {0.6, wordSet("example examples sample samples demo benchmark benchmarks exemple exemples")}, //nolint:misspell // French.
	kindGenerated:   {0.6, wordSet("generated genere")},
	kindTranslation: {0.6, wordSet("translation translations translated traduction traductions traduit")},
	kindSettings: {0.5, wordSet(`config configuration configured settings dependency dependencies ci workflow workflows data
		json yaml yml toml xml csv ini dependances donnees reglages`)},
	kindChangelog: {0.5, wordSet("changelog changes history release releases released notes historique")},
}

var (
	proseExtensions       = wordSet(".md .markdown .mdx .rst .txt .adoc .org .tex .pdf .docx")
	translationExtensions = wordSet(".po .pot .xlf .xliff .strings .arb")
	settingsExtensions    = wordSet(".json .jsonc .jsonl .yaml .yml .toml .xml .ini .cfg .conf .properties .csv .tsv .svg .log .mod")
	// These two hold names without their extensions.
	changelogNames     = wordSet("changelog changes history news releases release-notes releasenotes")
	noticeNames        = wordSet("readme license licence copying authors contributors notice")
	fixtureFolders     = wordSet("testdata fixtures __fixtures__ __snapshots__")
	testFolders        = wordSet("test tests __tests__ spec specs e2e testsuite")
	exampleFolders     = wordSet("example examples samples demo demos doc docs bench benches benchmark benchmarks")
	generatedFolders   = wordSet("dist generated __generated__ vendor third_party")
	testNameParts      = wordSet("test tests spec conftest")
	generatedNameParts = wordSet("gen generated pb pb2")
)

// isEmbedded reports whether files of the kind get vectors.
func (k kind) isEmbedded() bool { return k == kindSource || k == kindSettings }

// generatedMarkBytes is how far into a file its generator's mark is looked for.
const generatedMarkBytes = 1000

func isProse(file string) bool {
	name := strings.ToLower(path.Base(file))
	return proseExtensions[path.Ext(name)] && name != "cmakelists.txt" && !strings.HasPrefix(name, "requirements") || noticeNames[name] || changelogNames[name]
}

func kindOf(file, text string) kind {
	folders := strings.Split(strings.ToLower(path.Dir(file)), "/")
	inAny := func(set map[string]bool) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return set[folder] })
	}
	extension := path.Ext(file)
	parts := appendParts(nil, "_"+strings.NewReplacer(".", "_", "-", "_").Replace(strings.TrimSuffix(path.Base(file), extension)))
	stem := strings.ToLower(strings.TrimSuffix(path.Base(file), extension))
	var first, last string
	if len(parts) > 1 {
		first, last = strings.ToLower(parts[0]), strings.ToLower(parts[len(parts)-1])
	}
	head := text[:min(len(text), generatedMarkBytes)]
	switch {
	case inAny(fixtureFolders):
		return kindFixture
	case isProse(file) && (inAny(changelogNames) || changelogNames[stem] || strings.HasPrefix(stem, "changelog")):
		return kindChangelog
	case isProse(file):
		return kindDoc
	case inAny(testFolders) || first == "test" || testNameParts[last]:
		return kindTest
	case inAny(generatedFolders) || generatedNameParts[last] || strings.Contains(head, "DO NOT EDIT") || strings.Contains(head, "@generated"):
		return kindGenerated
	case translationExtensions[extension]:
		return kindTranslation
	case settingsExtensions[extension] || strings.HasPrefix(path.Base(file), "."):
		return kindSettings
	case inAny(exampleFolders):
		return kindExample
	}
	return kindSource
}
