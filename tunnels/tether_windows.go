package tunnels

import (
	"errors"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// startTethered starts cmd so that it and its children die when kill is called
// or this process ends, however it ends. Call kill exactly once.
//
// They belong to a job, which Windows ends when its only handle closes.
func startTethered(cmd *exec.Cmd) (kill func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	kill = func() { _ = windows.CloseHandle(job) }
	if err := startInJob(cmd, job); err != nil {
		kill()
		return nil, err
	}
	return kill, nil
}

func startInJob(cmd *exec.Cmd, job windows.Handle) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	if err = errors.Join(err, assignErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}
