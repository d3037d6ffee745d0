package folder

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime also moves when a copy or an archive restores a file's modification time.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
