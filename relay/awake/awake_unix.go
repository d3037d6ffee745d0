//go:build unix

package awake

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
)

// preventSleep blocks until ctx ends, or returns why it cannot work.
func preventSleep(ctx context.Context) error {
	if runtime.GOOS == "darwin" {
		return inhibitWith(ctx, "caffeinate", "-i")
	}
	inhibit := func(what string) error {
		return inhibitWith(ctx, "systemd-inhibit", "--what="+what, "--who=My_AI Relay", "--why=A turn is running")
	}
	if inhibit("idle:sleep") == nil {
		return nil
	}
	// Outside a desktop session, polkit may grant only the weaker lock.
	return inhibit("idle")
}

// inhibitWith runs a program that holds off sleep while its own child runs. That
// child is cat, which ends when this process closes its input or dies.
func inhibitWith(ctx context.Context, program string, args ...string) error {
	cmd := exec.Command(program, append(args, "cat")...)
	// With no terminal, it cannot ask for a password.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = input.Close() })()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, bytes.TrimSpace(output))
	}
	return nil
}
