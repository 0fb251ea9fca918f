package checkpoint

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func stateAfter(round int) *State {
	return &State{
		Settings: json.RawMessage(`{"eta":0.1}`), Shards: []ShardRecord{{Name: "train1", Hash: "ab"}},
		Errors: make([]float64, round+1), Learner: []byte{1, byte(round)},
	}
}

type fixture struct {
	*Store
	t      *testing.T
	logged bytes.Buffer
}

func open(t *testing.T, dir string) *fixture {
	store, err := Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	return &fixture{Store: store, t: t}
}

func (f *fixture) log() *slog.Logger { return slog.New(slog.NewTextHandler(&f.logged, nil)) }

// saveRounds writes each round, which a running saver would only do for slow ones.
func (f *fixture) saveRounds(key string, from int, states ...*State) {
	saver := f.NewSaver(from, f.log())
	saver.Close()
	for _, state := range states {
		saver.write(func() (string, *State) { return key, state })
	}
}

func (f *fixture) latest(key string) *State {
	state, err := f.Latest(key, func(*State) bool { return true }, f.log())
	require.NoError(f.t, err)
	return state
}

func (f *fixture) names() []string {
	found, err := filepath.Glob(filepath.Join(f.dir, "*"+suffix))
	require.NoError(f.t, err)
	var names []string
	for _, path := range found {
		names = append(names, filepath.Base(path))
	}
	return names
}

func TestEachJobKeepsItsLastTwoRounds(t *testing.T) {
	f := open(t, t.TempDir())
	require.True(t, f.Empty())
	f.saveRounds("aa", 0, stateAfter(1), stateAfter(5), stateAfter(9), stateAfter(9))
	f.saveRounds("bb", 0, stateAfter(2))

	require.Equal(t, []string{"aa-0-0000005.ckpt", "aa-0-0000009.ckpt", "bb-0-0000002.ckpt"}, f.names())
	require.Equal(t, stateAfter(9), f.latest("aa"))
	require.Nil(t, f.latest("cc"))
}

func TestClosingWritesTheNewestState(t *testing.T) {
	f := open(t, t.TempDir())
	saver := f.NewSaver(0, f.log())
	for round := 1; round <= 100; round++ {
		saver.Offer(func() (string, *State) { return "aa", stateAfter(round) })
	}
	saver.Close()
	require.Equal(t, stateAfter(100), f.latest("aa"))
}

func TestAnyDamageFallsBackToTheOneBefore(t *testing.T) {
	f := open(t, t.TempDir())
	f.saveRounds("aa", 0, stateAfter(1), stateAfter(2))
	path := filepath.Join(f.dir, f.names()[1])
	sound, err := os.ReadFile(path)
	require.NoError(t, err)

	for i := range sound {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{flipped, sound[:i]} {
			require.NoError(t, os.WriteFile(path, damaged, 0o644))
			require.Equal(t, stateAfter(1), f.latest("aa"))
		}
	}
	require.Contains(t, f.logged.String(), "damaged checkpoint")
}

func sealed(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(bytes.Clone(body), crc32.ChecksumIEEE(body))
}

func TestALaterFormatIsRefusedNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	later := sealed(append([]byte(magic), 2, 0, 0, 0, 0, 0, 0, 0))
	require.NoError(t, os.WriteFile(filepath.Join(dir, entry{"aa", 0, 3}.name()), later, 0o644))
	f := open(t, dir)
	_, err := f.Latest("aa", func(*State) bool { return true }, f.log())
	require.ErrorIs(t, err, ErrNewerFormat)
}

func TestOneHolderAtATime(t *testing.T) {
	f := open(t, t.TempDir())
	_, err := Open(f.dir)
	require.ErrorContains(t, err, "in use by another process")
	require.NoError(t, f.Close())
	open(t, f.dir)
}

func TestOpeningClearsOnlyUnfinishedWrites(t *testing.T) {
	dir := t.TempDir()
	var leftover string
	require.NoError(t, atomicfile.Write(filepath.Join(dir, ".notes"), func(io.Writer) error {
		files, err := os.ReadDir(dir)
		leftover = filepath.Join(dir, files[0].Name())
		return err
	}))
	require.NoError(t, os.WriteFile(leftover, nil, 0o644))
	for _, path := range []string{leftover, filepath.Join(dir, ".notes")} {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}

	open(t, dir)
	require.NoFileExists(t, leftover)
	require.FileExists(t, filepath.Join(dir, ".notes"))
}

func FuzzDecode(f *testing.F) {
	sound, err := stateAfter(3).encode()
	require.NoError(f, err)
	f.Add(sound[:len(sound)-4])
	f.Fuzz(func(t *testing.T, body []byte) {
		// Sealing the input lets the fuzzer past the checksum.
		state, err := decode(sealed(body))
		if err != nil {
			return
		}
		encoded, err := state.encode()
		require.NoError(t, err)
		again, err := decode(encoded)
		require.NoError(t, err)
		require.Equal(t, state.Errors, again.Errors)
		require.Equal(t, state.Learner, again.Learner)
	})
}
