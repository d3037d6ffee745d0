package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// standInSystemctl keeps a test away from this machine's own systemd. It returns the home folder.
func standInSystemctl(t *testing.T, script string) string {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "systemctl"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+":/usr/bin:/bin")
	return home
}

// writeUserUnit has the library write the unit, and returns its path.
func writeUserUnit(t *testing.T, home string, state stateDir, program string) string {
	config := namedService()
	config.Executable, config.Option["UserService"] = program, true
	if err := describeService(config, state); err != nil {
		t.Fatal(err)
	}
	manager, err := openService(config)
	if err == nil {
		err = manager.Install()
	}
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(home, ".config/systemd/user/myai-relay.service")
}

func TestSystemdReadsTheUnitAsMeant(t *testing.T) {
	home := standInSystemctl(t, "")
	t.Setenv("OLLAMA_HOST", "http://[fe80::1%eth0]:11434")
	program := filepath.Join(home, "my relay")
	if err := os.Symlink("/bin/true", program); err != nil {
		t.Fatal(err)
	}
	unit := writeUserUnit(t, home, stateDir(filepath.Join(home, `état 100%h {{x}}`)), program)

	verify := exec.Command("systemd-analyze", "verify", "--man=no", unit)
	if verify.Err != nil {
		t.Skip("systemd is not installed")
	}
	verify.Env = append(os.Environ(), "SYSTEMD_LOG_LEVEL=debug")
	parsed, err := verify.CombinedOutput()
	for _, want := range []string{
		`my relay" serve --state-dir "` + home + `/état 100%h {{x}}"`,
		"Environment: OLLAMA_HOST=http://[fe80::1%eth0]:11434",
		"Restart: always",
	} {
		if err != nil || !strings.Contains(string(parsed), want) {
			t.Errorf("systemd-analyze (%v) does not report %s", err, want)
		}
	}
}

func TestServiceWithoutSystemdIsRefused(t *testing.T) {
	standInSystemctl(t, "echo 'Failed to connect to bus'; exit 1")
	if _, err := openService(namedService()); err == nil || !strings.Contains(err.Error(), "Failed to connect to bus") {
		t.Errorf("got %v", err)
	}
}

func TestServiceWithABrokenConfigurationIsRefused(t *testing.T) {
	state := stateDir(t.TempDir())
	if err := os.WriteFile(state.path(configFile), []byte("flavour = 'x'"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := describeService(namedService(), state); err == nil || !strings.Contains(err.Error(), "flavour") {
		t.Errorf("got %v", err)
	}
}
