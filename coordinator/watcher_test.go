package coordinator

import (
	"log/slog"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
)

// watched is a followed folder with a clock that the test moves.
type watched struct {
	t          *testing.T
	dir        string
	now        time.Time
	clockAhead time.Duration // the file server's
	folder     *watcher
	logged     strings.Builder
}

func watch(t *testing.T) *watched {
	w := &watched{t: t, dir: t.TempDir() + "/", now: time.Now()}
	w.folder = newWatcher(dataset.Reader{}, dataset.Source{Path: w.dir}, slog.New(slog.NewTextHandler(&w.logged, nil)))
	t.Cleanup(w.folder.close)
	return w
}

func (w *watched) write(name, text string) {
	require.NoError(w.t, os.WriteFile(w.dir+name, []byte(text), 0o644))
	require.NoError(w.t, os.Chtimes(w.dir+name, w.now, w.now.Add(w.clockAhead)))
}

// after looks once so much time has passed, and reports whether the folder has ended.
func (w *watched) after(wait time.Duration, want ...string) (ended bool) {
	w.t.Helper()
	w.now = w.now.Add(wait)
	ready, ended, err := w.folder.look(w.t.Context(), w.now)
	require.NoError(w.t, err)
	require.Equal(w.t, want, ready)
	return ended
}

func TestAGrowingFileIsLeftUntilItRests(t *testing.T) {
	for _, clockAhead := range []time.Duration{0, time.Hour} {
		w := watch(t)
		w.clockAhead = clockAhead
		w.write("train1", "")
		require.False(t, w.after(0))
		require.False(t, w.after(time.Minute))
		w.write(endMarker, "")
		for _, text := range []string{"1", "1,", "1,0\n"} {
			w.write("train1", text)
			require.False(t, w.after(0))
			require.False(t, w.after(restTime/2))
		}
		require.True(t, w.after(restTime/2, "train1"))
		require.True(t, w.after(0))
	}
}

func TestARenamedFileNeedsNoRestUnlessItGrowsOn(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux reports renames")
	}
	w := watch(t)
	w.write("staged", "1,0\n")
	require.NoError(t, os.Rename(w.dir+"staged", w.dir+"train1"))
	w.after(0, "train1")

	w.write("staged", "1,0\n")
	require.NoError(t, os.Rename(w.dir+"staged", w.dir+"train2"))
	w.write("train2", "1,0\n2,1\n")
	w.after(0)
	w.after(restTime, "train2")
}

func TestTheFirstShardsBeginTogether(t *testing.T) {
	w := watch(t)
	w.write("train1", "1,0\n")
	w.now = w.now.Add(restTime / 2)
	w.write("train2", "1,0\n")
	w.after(0)
	w.after(restTime / 2)
	w.write("train3", "1,0\n")
	w.after(restTime/2, "train1", "train2")
}

func TestAWriterMayPauseInTheMiddleOfARow(t *testing.T) {
	w := watch(t)
	w.write("train1", "1,2,0\n3,")
	w.write("train2", "1,2,0\n3,")
	w.after(0)
	w.after(restTime)
	w.after(time.Minute)
	require.Equal(t, 2, strings.Count(w.logged.String(), "half written"))

	w.write("train1", "1,2,0\n3,4,1\n")
	w.after(restTime, "train1")
	w.write(endMarker, "")
	require.True(t, w.after(0, "train2"), "now it is final, and the job names its fault")
}
