package doctor

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml/classic"
)

// writeSample makes up one shard of the standard job's shape. It is also written
// to a temporary file, because a Python node shows its order of V and W, and its
// speed, only on a file that it can read.
func writeSample() (*dataset.Set, error) {
	const rows, features, classes = 1500, 16, 26
	random := rand.New(rand.NewPCG(3, 4))
	builder, row := classic.NewBlockBuilder(features), make([]float64, features)
	var text []byte
	for range rows {
		for j := range row {
			row[j] = float64(random.IntN(16))
			text = fmt.Appendf(text, "%v,", row[j])
		}
		label := random.IntN(classes)
		text = fmt.Appendf(text, "%d\n", label)
		builder.Append(row, label)
	}

	path, err := writeTemporary(text)
	if err != nil {
		return nil, fmt.Errorf("writing a sample shard (set TMPDIR, or give --data): %w", err)
	}
	part := dataset.Shard{Name: "sample", Path: path, Block: builder.Block()}
	return &dataset.Set{Shards: []dataset.Shard{part}, Features: features, Classes: classes}, nil
}

func writeTemporary(text []byte) (path string, err error) {
	dir, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "gaggle-doctor-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	// The node may run as another user.
	if err := errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}
