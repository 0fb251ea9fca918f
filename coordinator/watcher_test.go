package coordinator

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
)

func TestAGrowingFileIsLeftUntilItRests(t *testing.T) {
	for name, clockAhead := range map[string]time.Duration{"one clock": 0, "the file server's clock ahead": time.Hour} {
		dir, now := t.TempDir(), time.Now()
		folder := newWatcher(dataset.Reader{}, dataset.Source{Path: dir})
		look := func(wantEnded bool, want ...string) {
			t.Helper()
			ready, ended, err := folder.look(now)
			require.NoError(t, err)
			require.Equal(t, want, ready, name)
			require.Equal(t, wantEnded, ended, name)
		}
		write := func(text string) {
			require.NoError(t, os.WriteFile(dir+"/train1", []byte(text), 0o644))
			require.NoError(t, os.Chtimes(dir+"/train1", now, now.Add(clockAhead)))
		}

		write("")
		look(false)
		now = now.Add(time.Minute)
		look(false)
		require.NoError(t, os.WriteFile(dir+"/"+endMarker, nil, 0o644))
		for _, text := range []string{"1", "1,", "1,0\n"} {
			write(text)
			look(false)
			now = now.Add(restTime / 2)
			look(false)
		}
		now = now.Add(restTime / 2)
		look(true, "train1")
		look(true)
	}
}
