package main

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestSearchCompletesItsFolderButNotItsQuery(t *testing.T) {
	for typed, want := range map[string]cobra.ShellCompDirective{
		"search ":   cobra.ShellCompDirectiveFilterDirs,
		"search . ": cobra.ShellCompDirectiveNoFileComp,
	} {
		var out strings.Builder
		root := rootCommand()
		root.SetOut(&out)
		root.SetErr(io.Discard)
		root.SetArgs(strings.Split(cobra.ShellCompRequestCmd+" "+typed, " "))
		if err := root.Execute(); err != nil || out.String() != fmt.Sprintf(":%d\n", want) {
			t.Errorf("after %q: got %q, %v", typed, out.String(), err)
		}
	}
}
