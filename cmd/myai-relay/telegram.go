package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"myai-relay/agentloop"
	"myai-relay/e2ee"
	"myai-relay/gateway/telegram"
	"myai-relay/relay/client"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

const telegramWarning = `Chats with a Telegram bot are not end-to-end encrypted. Telegram's servers can
read all that passes: your messages, the answers, the commands and diffs put to
you for approval, and the files that you view. The gateway sees only its own
conversations, and the conversations and workspaces that you hand to it.

If you accept that, send /newbot to @BotFather in Telegram, and paste the token.
`

// runTelegram runs the gateway. Whatever ends it, the host carries on.
func (h *host) runTelegram(ctx context.Context) {
	err := telegram.Run(ctx, telegram.Options{
		Settings: h.settings.Telegram,
		StateDir: string(h.state),
		Address:  "http://" + h.socketListener.Addr().String(),
		Host:     h.key.Public,
		Say:      h.screen.say,
		Invite: func() (e2ee.Secret, error) {
			invitation, err := h.store.Invite("", store.Restricted, time.Now().Add(time.Minute))
			return invitation.Secret, err
		},
	})
	if err != nil {
		h.screen.say("The Telegram gateway is off. %s", agentloop.Sentence(err))
	}
}

func telegramCommand(state *stateDir) *cobra.Command {
	cmd := &cobra.Command{Use: "telegram", Short: "Reach the agent from Telegram, whose servers can read what passes"}
	cmd.AddCommand(&cobra.Command{
		Use:     "setup",
		Short:   "Take a bot's token, and allow the user who sends a one-time code",
		Example: "  myai-relay telegram setup\n  myai-relay telegram setup < token.txt",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return setUpTelegram(cmd.Context(), *state) },
	})
	return cmd
}

func setUpTelegram(ctx context.Context, state stateDir) error {
	if err := state.create(); err != nil {
		return err
	}
	var settings config
	if err := settings.readFile(state.path(configFile)); err != nil {
		return err
	}
	paired, err := hasGateway(ctx, state)
	if err != nil {
		return err
	}
	setup := telegram.Setup{
		StateDir: string(state),
		Settings: settings.Telegram,
		IsPaired: paired,
		Token:    func() (string, error) { return askToken(ctx, settings.Telegram.Token) },
		Save:     func(next telegram.Settings) error { return saveTelegram(state.path(configFile), next) },
		Say:      func(format string, args ...any) { fmt.Println(printable(fmt.Sprintf(format, args...))) },
	}
	if err := setup.Run(ctx); err != nil {
		return err
	}
	fmt.Printf("Saved in %s. Start or restart the host to turn the gateway on.\n", state.path(configFile))
	if !settings.Telegram.Approvals {
		fmt.Println("Approving from Telegram is off. To turn it on, add \"approvals = true\" under [telegram].")
	}
	return nil
}

// hasGateway asks the host for its devices or, if none is running, its database.
func hasGateway(ctx context.Context, state stateDir) (bool, error) {
	if running, err := state.connect(ctx); err == nil {
		defer running.Close()
		devices, err := client.Call(ctx, running, protocol.ListDevices, protocol.None{})
		return slices.ContainsFunc(devices, func(d protocol.Device) bool { return d.Restricted }), err
	}
	unlock, err := state.lock()
	if err != nil {
		return false, err
	}
	defer unlock()
	database, err := store.Open(state.path(databaseFile))
	if err != nil {
		return false, err
	}
	defer database.Close()
	devices, err := database.Devices()
	return slices.ContainsFunc(devices, func(d store.Device) bool { return d.Restricted }), err
}

// askToken reads the token without showing it. An empty line keeps the current one.
func askToken(ctx context.Context, current string) (string, error) {
	fmt.Print(telegramWarning)
	if current != "" {
		fmt.Println("Enter alone keeps the current token.")
	}
	fmt.Print("Token: ")
	defer fmt.Println()

	read := func() ([]byte, error) { return bufio.NewReader(os.Stdin).ReadBytes('\n') }
	if input := int(os.Stdin.Fd()); term.IsTerminal(input) {
		read = func() ([]byte, error) { return term.ReadPassword(input) }
		if before, err := term.GetState(input); err == nil {
			defer func() { _ = term.Restore(input, before) }() // Ctrl-C would leave the echo off.
		}
	}
	lines := make(chan []byte, 1)
	go func() {
		line, _ := read() // The end of the input is an empty line.
		lines <- line
	}()
	select {
	case line := <-lines:
		return cmp.Or(strings.Trim(string(line), " \t\r\n\"'\ufeff"), current), nil
	case <-ctx.Done():
		return "", errors.New("no token was given, so nothing was changed")
	}
}

// saveTelegram sets the token and the allow-list, and leaves the rest of the file as it is.
func saveTelegram(path string, next telegram.Settings) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	before, err := os.ReadFile(path)
	if err == nil {
		err = os.Chmod(path, 0o600) // The new file takes the mode of the old.
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	users := strings.ReplaceAll(fmt.Sprint(next.AllowedUsers), " ", ", ")
	after := setInTable(string(before), "telegram", "allowed_users", users)
	after = setInTable(after, "telegram", "token", `"`+next.Token+`"`)

	var want, got config
	wantErr, gotErr := decodeLoosely(string(before), &want), decodeLoosely(after, &got)
	want.Telegram.Token, want.Telegram.AllowedUsers = next.Token, next.AllowedUsers
	if wantErr != nil || gotErr != nil || !reflect.DeepEqual(want, got) {
		return fmt.Errorf("the file %s is written in a way that set-up cannot edit: put its Telegram settings under a [telegram] line, then run this again", path)
	}
	return atomic.WriteFile(path, strings.NewReader(after))
}

func decodeLoosely(text string, settings *config) error {
	return toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), settings)
}

// setInTable sets a key whose value is a one-line string or a flat array, in the text of a TOML file.
func setInTable(text, table, key, value string) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	header := regexp.MustCompile(`(?m)^\x{FEFF}?[ \t]*\[[ \t]*` + table + `[ \t]*\][^\r\n]*`).FindStringIndex(text)
	if header == nil {
		if text != "" {
			text = strings.TrimSuffix(text, newline) + newline + newline
		}
		return text + "[" + table + "]" + newline + key + " = " + value + newline
	}
	head, body := text[:header[1]], text[header[1]:]
	end := len(body)
	if next := regexp.MustCompile(`\n[ \t]*\[`).FindStringIndex(body); next != nil {
		end = next[0]
	}
	old := regexp.MustCompile(`\n[ \t]*` + key + `[ \t]*=[ \t]*("[^"\n]*"|'[^'\n]*'|\[(?:#[^\n]*|[^\]#])*\])`).FindStringSubmatchIndex(body[:end])
	if old == nil {
		return head + newline + key + " = " + value + body
	}
	return head + body[:old[2]] + value + body[old[3]:]
}
