// Package folder lists the files of a local folder that git would not ignore.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// timestampGrain is the coarsest clock of a file system. A file that changed within
// it can change again and keep its time, so it is read again on the next run.
const timestampGrain = 2 * time.Second

// Resolve returns the absolute path of a folder, after every link.
func Resolve(dir string) (string, error) {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the folder %s does not exist", dir)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file: name the folder that holds it", dir)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// Version returns a text that changes whenever the file's content does.
func Version(info fs.FileInfo, now time.Time) string {
	changed := changeTime(info)
	if now.Sub(changed).Abs() < timestampGrain {
		changed = now
	}
	return strconv.FormatInt(changed.UnixNano(), 36)
}
