//go:build unix

package tunnels

import (
	"fmt"
	"os/exec"
	"syscall"
)

// startTethered starts cmd so that it and its children die when kill is called
// or this process ends, however it ends. Call kill exactly once.
//
// A shell leads their process group and reads a pipe that only this process
// holds. When the pipe closes, the shell kills the group.
func startTethered(cmd *exec.Cmd) (kill func(), err error) {
	guard := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	tether, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, fmt.Errorf("it needs /bin/sh: %s", rootCause(err))
	}
	kill = func() {
		// The group's id cannot be reused before Wait, even if the shell has died.
		_ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL)
		_ = tether.Close()
		_ = guard.Wait()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	return kill, nil
}
