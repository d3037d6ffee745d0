package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
)

const adminTimeout = 15 * time.Second

// ask sends one request to the running host.
func ask[P, R any](ctx context.Context, state stateDir, method protocol.Method[P, R], params P) (result R, err error) {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	host, err := state.connect(ctx)
	if err != nil {
		return result, err
	}
	defer host.Close()
	return client.Call(ctx, host, method, params)
}

// report makes a subcommand that asks the host one thing, and prints the answer for people or as JSON.
func report[P, R any](state *stateDir, use, short string, method protocol.Method[P, R], params *P, show func(R)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, Example: fmt.Sprintf("  myai-relay %[1]s\n  myai-relay %[1]s --json     for scripts", use)}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := ask(cmd.Context(), *state, method, *params)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return json.NewEncoder(os.Stdout).Encode(result)
		}
		show(result)
		return nil
	}
	return cmd
}

func pairCommand(state *stateDir) *cobra.Command {
	var params protocol.InviteParams
	cmd := report(state, "pair", "Print a connection string that admits one device within 24 hours", protocol.Invite, &params, func(invitation protocol.Invitation) {
		if isTerminal(os.Stdout) {
			card, _ := invitationCard(invitation, windowSize())
			fmt.Print(card)
			return
		}
		fmt.Println(invitation.Link)
		fmt.Fprintln(os.Stderr, invitationTerms(invitation))
	})
	cmd.Flags().BoolVar(&params.Guest, "guest", false, "admit a guest, who can chat but sees only their own conversations and invites nobody")
	return cmd
}

func statusCommand(state *stateDir) *cobra.Command {
	return report(state, "status", "Show the running host; fails if there is none", protocol.GetStatus, &protocol.None{}, func(status protocol.HostStatus) {
		fmt.Printf("My_AI Relay %s has been listening on %s since %s.\n", status.Version, status.Listen, formatTime(status.StartedAt))
		if status.ModelError != "" {
			fmt.Println("Model:", printable(status.ModelError))
		} else {
			fmt.Printf("Model: %s, on %s\n", printable(status.Model), status.ModelServer)
		}
		fmt.Printf("Devices online: %d\nTurns running: %d\n", status.DevicesOnline, status.TurnsRunning)
		for _, worker := range status.Workers {
			fmt.Println(printable(workerLine(worker)))
		}
		for _, route := range status.Routes {
			if route.Kind == protocol.RouteDirect {
				fmt.Println("Direct address:", route.URL)
			}
		}
		for _, tunnel := range status.Tunnels {
			fmt.Println(printable(tunnelLine(tunnel)))
		}
	})
}

func workerLine(worker protocol.Worker) string {
	if !worker.Online {
		return fmt.Sprintf("Worker %q: away", worker.Name)
	}
	var served []string
	for _, folder := range worker.Folders {
		served = append(served, folder.Name)
	}
	served = append(served, "sent repositories")
	return fmt.Sprintf("Worker %q: serving %s; tasks running: %d", worker.Name, strings.Join(served, ", "), worker.Running)
}

func formatTime(unixMillis int64) string {
	return time.UnixMilli(unixMillis).Format("2006-01-02 15:04")
}
