package repair

import (
	"errors"
	"maps"
	"slices"
)

// The folded names under which other agents give the last line to read, or the first and the last.
var (
	endLineAliases   = []string{"endline", "lineend", "end", "lastline", "toline"}
	lineRangeAliases = []string{"viewrange", "linerange", "range"}
)

// mendLineRange turns a last line into a count of lines, for a tool that takes an offset and a limit.
func mendLineRange(given map[string]any, names []string) (map[string]any, error) {
	if !slices.Contains(names, "offset") || !slices.Contains(names, "limit") {
		return given, nil
	}
	mended := maps.Clone(given)
	var first, last any = 1, nil
	for _, key := range slices.Sorted(maps.Keys(given)) {
		pair, _ := unwrap(given[key]).([]any)
		switch property := match(key, names, argumentAliases); {
		case property == "offset" && !isBlank(given[key]):
			first = given[key]
		case property != "" || isBlank(given[key]):
		case slices.Contains(endLineAliases, fold(key)):
			last = given[key]
			delete(mended, key)
		case slices.Contains(lineRangeAliases, fold(key)) && len(pair) == 2 && given["offset"] == nil:
			mended["offset"], first, last = pair[0], pair[0], pair[1]
			delete(mended, key)
		}
	}
	if last == nil {
		return given, nil
	}
	from, fromErr := conformInteger(first, "the first line")
	to, toErr := conformInteger(last, "the last line")
	switch {
	case fromErr != nil:
		return nil, fromErr
	case toErr != nil || to == -1: // That is the end of the file.
		return mended, toErr
	case to < max(from, 1):
		return nil, errors.New("the last line comes before the first")
	}
	mended["max_lines"] = to - max(from, 1) + 1 // An alias, so that a limit that disagrees is noticed.
	return mended, nil
}
