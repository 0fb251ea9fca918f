package confine_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/base/confine"
)

func TestAFileThatChangesDuringARead(t *testing.T) {
	const contents = "1,2\n3,4\n"
	for name, test := range map[string]struct {
		change func(path string) error
		want   error
	}{
		"cut short": {func(path string) error { return os.Truncate(path, 4) }, confine.ErrChanged},
		"grown":     {func(path string) error { return os.WriteFile(path, []byte(contents+"5,6\n"), 0o600) }, confine.ErrChanged},
		"rewritten": {func(path string) error { return os.WriteFile(path, []byte("5,6\n7,8\n"), 0o600) }, confine.ErrChanged},
		"renamed":   {func(path string) error { return os.Rename(path, path+".old") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			path, earlier := filepath.Join(t.TempDir(), "rows.csv"), time.Now().Add(-time.Hour)
			require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
			require.NoError(t, os.Chtimes(path, earlier, earlier))
			file, err := confine.Files{}.Open(path)
			require.NoError(t, err)
			defer file.Close()
			_, err = io.ReadFull(file, make([]byte, 4))
			require.NoError(t, err)

			require.NoError(t, test.change(path))
			_, err = io.ReadAll(file.(*confine.File).Rest())
			require.ErrorIs(t, err, test.want)
			_, err = io.ReadAll(file)
			require.ErrorIs(t, err, test.want)
		})
	}
}
