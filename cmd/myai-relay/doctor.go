package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"myai-relay/agentloop"
	"myai-relay/agentloop/ollama"
	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
	"myai-relay/tunnels"
)

// comfortableWindow holds the prompt, a few files and an answer.
const comfortableWindow = 16384

type verdict string

const (
	fine    verdict = "ok"
	caution verdict = "warn"
	broken  verdict = "FAIL"
)

// A finding is one line of the doctor's report. Unless all is fine, its text says what to do.
type finding struct {
	verdict verdict
	subject string
	text    string
}

func found(v verdict, subject, format string, args ...any) finding {
	return finding{v, subject, fmt.Sprintf(format, args...)}
}

func failure(subject string, err error) finding {
	return finding{broken, subject, agentloop.Sentence(err)}
}

func doctorCommand(state *stateDir) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Example: "  myai-relay doctor\n  myai-relay doctor --openai http://127.0.0.1:8080/v1",
		Short:   "Check the model, the tunnels, sleep settings, the state folder and the database",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			failed := false
			for _, f := range examine(cmd, *state) {
				fmt.Fprintf(cmd.OutOrStdout(), "%-4s  %-13s  %s\n", f.verdict, printable(f.subject), printable(f.text))
				if f.verdict == broken {
					failed = true
				}
			}
			if failed {
				return errors.New("some checks failed: mend those marked FAIL, then run this again")
			}
			return nil
		},
	}
	new(defaultConfig()).bindFlags(cmd.Flags())
	return cmd
}

// examine changes nothing, and loads no model.
func examine(cmd *cobra.Command, state stateDir) []finding {
	ctx := cmd.Context()
	findings := append([]finding{checkStateDir(state)}, checkStorage(ctx, state)...)
	settings, err := loadConfig(state, cmd.Flags())
	if err != nil {
		return append(findings, failure("settings", err))
	}
	status, hostErr := ask(ctx, state, protocol.GetStatus, protocol.None{})
	if hostErr == nil && !cmd.Flags().Changed("ollama") && !cmd.Flags().Changed("openai") {
		settings = followHost(state, settings, status)
	}
	findings = append(findings, checkModel(ctx, state, settings)...)
	if hostErr == nil {
		findings = append(findings, checkTunnels(status)...)
	} else if _, err := tunnels.New(tunnels.Options{Providers: settings.Tunnels, Config: settings.Tunnel, StateDir: string(state)}); err != nil {
		findings = append(findings, failure("tunnels", err))
	} else {
		findings = append(findings, found(caution, "tunnels", "Not checked, as %s.", hostErr))
	}
	return append(findings, checkSleep(runtime.GOOS, func(program string, args ...string) string { return askSystem(ctx, program, args...) }))
}

// followHost returns settings with the model and the server of the running host, which may have come from its flags.
func followHost(state stateDir, settings config, status protocol.HostStatus) config {
	settings.Model = cmp.Or(status.Model, settings.Model)
	if backend, err := newBackend(state, settings); err == nil && backend.Server() == status.ModelServer {
		return settings
	}
	settings.Ollama, settings.OpenAI = status.ModelServer, ""
	if strings.HasSuffix(status.ModelServer, "/v1") {
		settings.Ollama, settings.OpenAI = "", status.ModelServer
	}
	return settings
}

func checkStateDir(state stateDir) finding {
	const subject = "state folder"
	info, err := os.Stat(string(state))
	if errors.Is(err, fs.ErrNotExist) && state != "" {
		return found(fine, subject, "%s will be made when the host first starts.", state)
	}
	if err == nil {
		err = tryWriting(string(state))
	}
	if err != nil {
		return found(broken, subject, "It cannot be written (%s): check its owner and the room on its disk, or choose another with --state-dir.", err)
	}
	if _, _, err := state.keys(e2ee.ReadKey); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return failure(subject, err)
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return found(caution, subject, "Other users can look into %s: run `chmod 700` on it.", state)
	}
	return found(fine, subject, "%s is private and can be written.", state)
}

func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, "doctor-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(make([]byte, 1<<20))
	return cmp.Or(err, file.Close())
}

func checkModel(ctx context.Context, state stateDir, settings config) []finding {
	backend, err := newBackend(state, settings)
	if err != nil {
		return []finding{failure("model server", err)}
	}
	loop := newLoop(backend, settings)
	models, _, err := loop.Models(ctx)
	if err != nil {
		return []finding{failure("model server", err)}
	}
	findings := []finding{found(fine, "model server", "%s answers. Models that can chat: %d.", loop.Server(), len(models))}

	advice := "start the server with a model that calls tools, and with tool calls turned on"
	server, isOllama := backend.(*ollama.Backend)
	if isOllama {
		name, reason := suggestion(ctx, loop.Server())
		advice = fmt.Sprintf("run `ollama pull %s`, which %s", name, reason)
	}
	model, window, err := loop.Describe(ctx, "")
	switch {
	case errors.Is(err, agentloop.ErrNoModel) && settings.Model == "":
		return append(findings, found(broken, "model", "No local model can chat: %s.", advice))
	case err != nil:
		return append(findings, failure("model", err))
	case model.Cloud:
		findings = append(findings, found(caution, "model", "%s runs in the cloud, so code and messages leave this machine: for a local one, %s.", model.Name, advice))
	case !model.Tools:
		findings = append(findings, found(caution, "model", "%s has no tool support of its own, so it is prompted for calls, which works less well: %s.", model.Name, advice))
	default:
		findings = append(findings, found(fine, "model", "%s can call tools.", model.Name))
	}
	findings = append(findings, checkWindow(window))
	if isOllama {
		if percent, loaded := server.GPUPercent(ctx, model.Name); loaded {
			findings = append(findings, checkGPU(percent))
		}
	}
	return findings
}

func checkWindow(window int) finding {
	if window < comfortableWindow {
		return found(caution, "window", "%d tokens, so long tasks are compacted often: aim for %d or more, with another model, `window` in %s or the server's own context size.", window, comfortableWindow, configFile)
	}
	return found(fine, "window", "%d tokens.", window)
}

func checkGPU(percent int) finding {
	switch percent {
	case 100:
		return found(fine, "GPU", "The model is wholly on the GPU.")
	case 0:
		return found(caution, "GPU", "The model runs on the processor, which is slow: if there is a GPU, check its driver and Ollama's log.")
	}
	return found(caution, "GPU", "Only %d%% of the model is on the GPU, which is slow: choose a smaller model, or a smaller `window` in %s.", percent, configFile)
}

// checkTunnels fails only if every tunnel has: one is enough.
func checkTunnels(status protocol.HostStatus) []finding {
	if len(status.Tunnels) == 0 {
		return []finding{found(fine, "tunnels", "None is configured. The host listens on %s.", status.Listen)}
	}
	var findings []finding
	hopeful := false
	for _, tunnel := range status.Tunnels {
		state := tunnels.State(tunnel.State)
		hopeful = hopeful || state == tunnels.Up || state == tunnels.Starting
		if state == tunnels.Up {
			findings = append(findings, found(fine, tunnel.Name, "Up at %s, in %d ms.", tunnel.URL, tunnel.LatencyMillis))
		} else {
			findings = append(findings, found(caution, tunnel.Name, "It is %s. %s", tunnel.State, tunnel.Detail))
		}
	}
	if !hopeful {
		findings = append(findings, found(broken, "tunnels", "None is up: let this machine out to ports 443, 7844 and 22, or use --lan or --advertise."))
	}
	return findings
}
