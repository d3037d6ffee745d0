//go:build unix

package awake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
)

// preventSleep blocks until ctx ends, or returns why it cannot work.
func preventSleep(ctx context.Context) error {
	err := errors.ErrUnsupported
	for _, command := range Inhibitors[runtime.GOOS] {
		if err = inhibitWith(ctx, command[0], command[1:]); err == nil {
			break
		}
	}
	return err
}

// inhibitWith runs a program that ends when this process closes its input or dies.
func inhibitWith(ctx context.Context, program string, args []string) error {
	cmd := exec.Command(program, args...)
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
