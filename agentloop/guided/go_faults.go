package guided

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// importFault matches the Go compiler's line about an import that is spare, or may be missing.
var importFault = regexp.MustCompile(`(?m)^(?:\./)?(\S+\.go):\d+:\d+: (?:("[\w./-]+") imported and not used|undefined: ([a-z]+))$`)

var unusedVariable = regexp.MustCompile(`(?m)^(?:\./)?(\S+\.go):(\d+):\d+: declared and not used: (\w+)$`)

// commonPackages are those of Go's library that a name can hardly mean anything but.
var commonPackages = strings.Fields(`bufio bytes cmp context encoding/json errors fmt io maps math os path/filepath regexp slices sort strconv strings sync time unicode`)

// check runs the project's check after a change. Small models often trip on what Go's compiler
// demands of imports and variables, which takes no model to mend.
func (r *run) check(ctx context.Context) (failure string, err error) {
	if failure, err = r.host.Check(ctx); err != nil {
		return failure, err
	}
	before := r.texts()
	for _, f := range r.files {
		if !f.isChanged() {
			continue
		}
		if text := withImportsMended(f, withUnusedBlanked(f, failure), failure); text != f.text {
			if err := r.save(ctx, f, text); err != nil {
				return failure, err
			}
		}
	}
	if maps.Equal(before, r.texts()) {
		return failure, nil
	}
	return r.host.Check(ctx)
}

// withUnusedBlanked turns "t, ok :=" into "_, ok :=" where the compiler says that t is not used.
func withUnusedBlanked(f *file, failure string) string {
	lines := slices.Collect(strings.Lines(f.text))
	for _, fault := range unusedVariable.FindAllStringSubmatch(failure, -1) {
		// Only a whole file has the compiler's line numbers.
		if line, _ := strconv.Atoi(fault[2]); f.whole && f.isCalled(fault[1]) && line >= 1 && line <= len(lines) {
			lines[line-1] = regexp.MustCompile(`\b`+fault[3]+`(, \pL\w* :=)`).ReplaceAllString(lines[line-1], "_$1")
		}
	}
	return strings.Join(lines, "")
}

func withImportsMended(f *file, text, failure string) string {
	for _, fault := range importFault.FindAllStringSubmatch(failure, -1) {
		spare, undefined := fault[2], fault[3]
		known := slices.IndexFunc(commonPackages, func(name string) bool { return path.Base(name) == undefined })
		switch {
		case !f.isCalled(fault[1]):
		case spare != "":
			text = regexp.MustCompile(`(?m)^(?:import `+regexp.QuoteMeta(spare)+`\n\n?|[ \t]+`+regexp.QuoteMeta(spare)+`\n)`).ReplaceAllString(text, "")
		case known >= 0 && strings.Contains(text, undefined+".") && !strings.Contains(text, `"`+commonPackages[known]+`"`):
			text = withImport(text, `"`+commonPackages[known]+`"`)
		}
	}
	return text
}

func withImport(text, quoted string) string {
	if head, rest, found := strings.Cut(text, "\nimport (\n"); found {
		lines := slices.Collect(strings.Lines(rest))
		at := slices.IndexFunc(lines, func(line string) bool { return !bareImport.MatchString(line) || line > "\t"+quoted })
		return head + "\nimport (\n" + strings.Join(slices.Insert(lines, max(at, 0), "\t"+quoted+"\n"), "")
	}
	if clause := packageLine.FindString(text); clause != "" {
		return replaceLines(text, clause, clause+"\nimport "+quoted+"\n")
	}
	return text
}
