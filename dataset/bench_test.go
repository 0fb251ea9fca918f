package dataset_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/dataset"
)

func randomRows(rows, features int, cell func(*rand.Rand) string) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for range rows {
		for range features {
			text.WriteString(cell(random) + ",")
		}
		fmt.Fprintln(&text, random.IntN(10))
	}
	return text.String()
}

func BenchmarkRead(b *testing.B) {
	for _, form := range []struct {
		name string
		cell func(*rand.Rand) string
	}{
		{"small integers", func(r *rand.Rand) string { return fmt.Sprint(r.IntN(16)) }},
		{"pixels", func(r *rand.Rand) string { return fmt.Sprint(r.IntN(256)) }},
		{"decimals", func(r *rand.Rand) string { return fmt.Sprintf("%.4f", r.NormFloat64()) }},
		{"full precision", func(r *rand.Rand) string { return fmt.Sprint(r.NormFloat64()) }},
	} {
		contents := randomRows(50_000, 16, form.cell)
		path := write(b, "rows.csv", contents)
		b.Run("shard/"+form.name, func(b *testing.B) {
			b.SetBytes(int64(len(contents)))
			for b.Loop() {
				_, err := dataset.Reader{}.Shard(b.Context(), path)
				require.NoError(b, err)
			}
		})
		b.Run("table/"+form.name, func(b *testing.B) {
			b.SetBytes(int64(len(contents)))
			for b.Loop() {
				_, err := dataset.Reader{}.Load(b.Context(), dataset.Source{Path: path, Threads: 1})
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkLoadLetters(b *testing.B) {
	for b.Loop() {
		_, err := dataset.Reader{}.Load(b.Context(), dataset.Source{Threads: 1})
		require.NoError(b, err)
	}
}

func BenchmarkLoadThousandSmallShards(b *testing.B) {
	rows := randomRows(20, 16, func(r *rand.Rand) string { return fmt.Sprint(r.IntN(16)) })
	dir := filepath.Dir(write(b, "validate_letters.txt", rows))
	for i := range 1000 {
		writeIn(b, dir, fmt.Sprint("train", i), rows)
	}
	b.ReportAllocs()
	for b.Loop() {
		_, err := dataset.Reader{}.Load(b.Context(), dataset.Source{Path: dir, Threads: 1})
		require.NoError(b, err)
	}
}
