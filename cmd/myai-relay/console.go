package main

import (
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"myai-relay/relay/protocol"
)

// consoleFile redirects to the console. The browser is given its path, because
// a link among a process's arguments could be read by every user of the machine.
const consoleFile = "console.html"

const consoleRedirect = `<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url=%[1]s">
<title>My_AI Relay console</title>
<a href="%[1]s">Open the console</a>
`

func consoleCommand(state *stateDir) *cobra.Command {
	return &cobra.Command{
		Use:     "console",
		Short:   "Open the host's console in a browser",
		Example: "  myai-relay console",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			invitation, err := ask(cmd.Context(), *state, protocol.Invite, protocol.InviteParams{Console: true})
			if err != nil {
				return err
			}
			path, err := filepath.Abs(state.path(consoleFile))
			if err != nil {
				return err
			}
			if err := os.WriteFile(path, fmt.Appendf(nil, consoleRedirect, html.EscapeString(invitation.Link+"&console")), 0o600); err != nil {
				return err
			}
			fmt.Printf("Opening %s\nIt works once, within 60 seconds.\n", path)
			browser.Stdout, browser.Stderr = io.Discard, io.Discard
			if browser.OpenFile(path) != nil {
				fmt.Println("No browser could be started: open that file in one yourself.")
			}
			return nil
		},
	}
}
