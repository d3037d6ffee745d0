package awake

import (
	"context"
	"runtime"

	"golang.org/x/sys/windows"
)

const (
	esContinuous     = 0x80000000
	esSystemRequired = 0x00000001
)

var setThreadExecutionState = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")

// preventSleep blocks until ctx ends, or returns why it cannot work.
func preventSleep(ctx context.Context) error {
	// The request belongs to the thread that makes it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if previous, _, err := setThreadExecutionState.Call(esContinuous | esSystemRequired); previous == 0 {
		return err
	}
	<-ctx.Done()
	_, _, _ = setThreadExecutionState.Call(esContinuous)
	return nil
}
