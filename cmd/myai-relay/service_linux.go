package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/kardianos/service"
)

const (
	installAdvice = `run "systemctl --user status" to see what systemd lacks`
	startAdvice   = `see "journalctl --user-unit myai-relay"`
)

// unitTemplate replaces the library's, which never starts a user's unit at boot
// and does not quote values. Dependencies carries the lines that vary.
const unitTemplate = `[Unit]
Description={{Description}}
StartLimitIntervalSec=0

[Service]
Restart=always
RestartSec=5
{{range Dependencies}}{{.}}
{{end}}
[Install]
WantedBy=default.target
`

func prepareService(config *service.Config, _ stateDir) error {
	command := []string{quoteForSystemd(config.Executable)}
	for _, argument := range config.Arguments {
		command = append(command, quoteForSystemd(strings.ReplaceAll(argument, "$", "$$")))
	}
	config.Dependencies = []string{"ExecStart=" + strings.Join(command, " ")}
	for _, name := range slices.Sorted(maps.Keys(config.EnvVars)) {
		config.Dependencies = append(config.Dependencies, "Environment="+quoteForSystemd(name+"="+config.EnvVars[name]))
	}
	config.Option["SystemdScript"] = unitTemplate
	return nil
}

// quoteForSystemd relies on systemd reading the escapes of C, as Go writes them.
func quoteForSystemd(text string) string {
	return strconv.Quote(strings.ReplaceAll(text, "%", "%%"))
}

// openService first makes sure that systemd answers: the library would leave a unit behind if it did not.
func openService(config *service.Config) (service.Service, error) {
	check := exec.Command("systemctl", "show", "--property=Version")
	if os.Getuid() != 0 {
		check.Args = append(check.Args, "--user")
	}
	if output, err := check.CombinedOutput(); err != nil {
		cause, _, _ := strings.Cut(string(output), "\n")
		return nil, fmt.Errorf(`systemd does not answer this user (%s): log in directly rather than through su, or have another supervisor run "myai-relay serve"`,
			cmp.Or(cause, err.Error()))
	}
	for _, system := range service.AvailableSystems() {
		if system.String() == "linux-systemd" {
			return system.New(nil, config)
		}
	}
	return nil, errors.ErrUnsupported
}

// finishService lets a user's service run while that user is logged out. It returns what to tell them.
func finishService(stateDir) string {
	if os.Getuid() == 0 {
		return `It starts at boot. "journalctl -u myai-relay" shows its log.`
	}
	if exec.Command("loginctl", "--no-ask-password", "enable-linger").Run() != nil {
		return `Warning: It runs only while you are logged in, until you run "sudo loginctl enable-linger $USER".`
	}
	return `It starts at boot. "journalctl --user-unit myai-relay" shows its log.`
}
