package gaggletest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Lacking skips a test on a machine without something that it needs. In CI, which
// sets GAGGLE_TEST_ALL, the test fails instead.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("GAGGLE_TEST_ALL") != "" {
		t.Fatalf("this machine lacks %s", what)
	}
	t.Skipf("this machine lacks %s", what)
}

// Shared is the path of a file or a folder in $GAGGLE_SHARED, which holds public data.
func Shared(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("GAGGLE_SHARED")
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil || folder == "" {
		Lacking(t, "$GAGGLE_SHARED, the folder that holds "+name)
	}
	return path
}

// Program finds one that a test needs. It also looks where Debian keeps daemons and network tools, which is not on a user's PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Lacking(t, name)
	return ""
}
