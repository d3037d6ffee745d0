// Command myai-relay is the host: it makes the model on this machine a coding
// agent that paired devices can reach from anywhere.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"myai-relay/agentloop"
	"myai-relay/e2ee"
)

var version = "0.2.0"

func main() {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Asking for it would undo nohup.
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	runProgram(ctx, execute)
}

func execute(ctx context.Context) {
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "myai-relay:", agentloop.Sentence(err))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	state := new(stateDir)
	root := serveCommand(state)
	root.Use = "myai-relay"
	root.Short = "A coding agent on this machine's model, from anywhere, end-to-end encrypted"
	root.SilenceUsage, root.SilenceErrors = true, true
	root.PersistentFlags().StringVar((*string)(state), "state-dir", defaultStateDir(), "folder for keys, conversations and config.toml")
	root.Version = version
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	_ = root.MarkPersistentFlagDirname("state-dir") // The flag exists.
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see \"%s --help\"", err, cmd.CommandPath())
	})
	root.AddCommand(
		serveCommand(state),
		pairCommand(state),
		statusCommand(state),
		devicesCommand(state),
		consoleCommand(state),
		searchCommand(state),
		doctorCommand(state),
		backupCommand(state),
		restoreCommand(state),
		repairCommand(state),
		serviceCommand(state),
		telegramCommand(state),
		versionCommand(),
	)
	return root
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Printf("myai-relay %s (protocol %d)\n", version, e2ee.Version)
		},
	}
}
