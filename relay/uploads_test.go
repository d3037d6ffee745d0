package relay

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestSweepDeletesOnlyOldUploads(t *testing.T) {
	u := &uploads{dir: t.TempDir()}
	fresh := must(u.path("3f9a1c27b0de", strings.Repeat("a", 64)))
	stale := must(u.path("3f9a1c27b0de", strings.Repeat("b", 64)))
	usersOwn := filepath.Join(u.dir, "holiday.jpg")
	for _, path := range []string{fresh, stale, usersOwn} {
		must(u.write(path, 0, []byte("content")))
	}
	longAgo := time.Now().Add(-2 * uploadLifetime)
	if err := errors.Join(os.Chtimes(stale, longAgo, longAgo), os.Chtimes(usersOwn, longAgo, longAgo)); err != nil {
		t.Fatal(err)
	}

	u.sweep()
	for path, kept := range map[string]bool{fresh: true, stale: false, usersOwn: true} {
		if _, err := os.Stat(path); (err == nil) != kept {
			t.Errorf("%s: got %v, want kept = %t", filepath.Base(path), err, kept)
		}
	}
}
