package repair

import (
	"slices"
	"strings"
)

// The names that other agents use, and that models therefore learn. All are folded.
var (
	toolAliases = map[string][]string{
		"read_file":       {"read", "cat", "viewfile", "view", "readtextfile"},
		"write_file":      {"write", "createfile", "writetofile", "createnewfile"},
		"edit_file":       {"edit", "strreplace", "replace", "replaceinfile", "searchreplace", "replacestringinfile"},
		"list_dir":        {"ls", "list", "listfiles", "listdirectory", "listfolder"},
		"glob":            {"findfiles", "filesearch", "globsearch"},
		"grep":            {"rg", "ripgrep", "grepsearch", "searchfilecontent"},
		"run_command":     {"bash", "shell", "run", "exec", "terminal", "executecommand", "runshellcommand", "runterminalcommand", "runterminalcmd"},
		"search_codebase": {"codebasesearch", "semanticsearch"},
		"web_fetch":       {"fetch", "fetchurl", "fetchwebpage"},
		"ask_user":        {"ask", "askuserquestion", "askfollowupquestion", "askquestion"},
	}
	argumentAliases = map[string][]string{
		"path":             {"filepath", "file", "filename", "targetfile", "dir", "directory", "folder", "dirpath", "directorypath"},
		"content":          {"contents", "text", "filetext", "filecontent"},
		"old_string":       {"old", "oldstr", "oldtext", "search", "find"},
		"new_string":       {"new", "newstr", "newtext", "replace", "replacement"},
		"offset":           {"startline", "linestart", "start", "firstline", "fromline"},
		"limit":            {"maxlines", "numlines"},
		"line":             {"linenumber"},
		"pattern":          {"query", "regex", "glob", "globpattern", "filter", "grep"},
		"glob":             {"include", "filepattern"},
		"case_insensitive": {"ignorecase", "i"},
		"context":          {"contextlines", "c", "a", "b", "aftercontext", "beforecontext", "after", "before"},
		"command":          {"cmd"},
		"cwd":              {"workdir", "workingdirectory", "dir", "directory"},
		"timeout_seconds":  {"timeout"},
		"background":       {"runinbackground", "isbackground"},
		"text":             {"input"},
		"query":            {"q"},
		"question":         {"text", "prompt"},
		"options":          {"choices"},
		"arguments":        {"args", "params", "parameters", "input"},
		"multiple":         {"multiselect"},
	}
	// remarks are arguments that change nothing, whatever the tool.
	remarks = []string{"description", "explanation", "reason", "header"}
	// unlistedFlags are left out of a tool's schema on purpose, and taught by its results.
	unlistedFlags = []string{"unconfined"}
)

// match returns the one of names that given stands for, or "".
func match(given string, names []string, aliases map[string][]string) string {
	if slices.Contains(names, given) {
		return given
	}
	given = fold(given)
	if i := slices.IndexFunc(names, func(name string) bool { return fold(name) == given }); i >= 0 {
		return names[i]
	}
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(aliases[name], given) }); i >= 0 {
		return names[i]
	}
	return ""
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold makes readFile, read-file and Read_File the same.
func fold(name string) string { return separators.Replace(strings.ToLower(name)) }
