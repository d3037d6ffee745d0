package guided

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"myai-relay/agentloop/intent"
)

const (
	deleting = `\b(?:delete|remove|drop|get rid of|supprime[rz]?) `
	// aFile is the end of a phrase that means a file, and not something in one, as "the module docstring" does.
	aFile = `(?:(?:file|module|script|fichier)(?: [\w./-]+\.\w+)?|[\x60@"']?[\w./-]+\.[a-z]\w{0,5}[\x60"']?)(?:$|[.,;!] |[.!]$| (?:and|that|which|is|was|as|since|because|any ?more|from the (?:repo|project)|et)\b)`
)

var (
	// deletesFile matches "Delete the old script", and "Nobody uses old.py, so delete it".
	deletesFile = regexp.MustCompile(`(?i)` + deleting + `((?:\S+ ){0,4}?` + aFile + `)|((?:\S+ ){0,3}?` + aFile + `).*` + deleting + `it\b`)
	keepsFile   = regexp.MustCompile(`(?i)(?:\bnot|n['’]t|\bnever|\bne|\bsans) ` + deleting)
	anyFile     = regexp.MustCompile(`(?i)\b(?:file|module|script|fichier)\b|\w\.[a-z]`)
	withinFile  = regexp.MustCompile(`(?i)\b(?:in|from|of|inside|de|du|dans) (?:\S+ ){0,3}?(?:file|module|script|fichier|\S+\.[a-z])`)
)

// findDoomed settles whether the request asks for a whole file to be deleted.
// The model is asked if the request gives no order, and speaks of one file but of nothing in it: "old.py is dead code".
func (r *run) findDoomed(ctx context.Context) error {
	if keepsFile.MatchString(r.Request) {
		return nil
	}
	if match := deletesFile.FindStringSubmatch(r.Request); match != nil {
		if words := match[1] + match[2]; !withinFile.MatchString(words) {
			r.doomed = words
		}
		return nil
	}
	if len(intent.Paths(r.Request)) > 1 || !anyFile.MatchString(r.Request) || withinFile.MatchString(r.Request) || intent.Of(r.Request) != intent.Unclear {
		return nil
	}
	at := slices.IndexFunc(r.files, func(f *file) bool { return f.isMeantBy(r.Request) })
	if at < 0 {
		return nil
	}
	f := r.files[at]
	if slices.ContainsFunc(intent.Words(strings.ReplaceAll(r.Request, path.Base(f.path), "")), f.defines) {
		return nil
	}
	deletes := "delete the whole file " + f.path
	wanted, err := askWanted(ctx, r.host, r.Request, "change some lines of "+f.path, deletes)
	if wanted == deletes {
		r.doomed = f.path
	}
	return err
}

// fileToDelete returns [run.doomed]. A repair deletes nothing.
func (r *run) fileToDelete() string {
	if r.Failure != "" {
		return ""
	}
	return r.doomed
}

// isMeantBy reports whether some words name the file, by its name or by the words of its name.
func (f *file) isMeantBy(words string) bool {
	name := path.Base(f.path)
	if paths := intent.Paths(words); len(paths) > 0 {
		return slices.ContainsFunc(paths, func(named string) bool { return f.isCalled(path.Clean(named)) })
	}
	return sharedStems(strings.TrimSuffix(name, path.Ext(name)), stemsOf(words)) > 0
}
