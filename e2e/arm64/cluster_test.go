//go:build emulated

package arm64

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/ml"
)

const qemu = "qemu-aarch64"

// writeTable has numbers, categories, gaps, and a label of either task.
func writeTable(t *testing.T, dir string) {
	random, rows := rand.New(rand.NewPCG(1, 2)), "x,skewed,colour,amount,kind\n"
	for range 200 {
		x, colour := random.NormFloat64(), random.IntN(4)
		amount := 3*x + float64(colour) + random.NormFloat64()
		rows += fmt.Sprintf("%.3f,%.3f,%s,%.3f,%c\n", x, math.Exp(2*random.NormFloat64()), []string{"red", "green", "blue", ""}[colour], amount, 'a'+min(2, int(math.Abs(amount)/2)))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "table.csv"), []byte(rows), 0o600))
}

func TestProcessorsMixInOneCluster(t *testing.T) {
	if ml.Kernel() == "go" {
		gaggletest.Lacking(t, "AVX2, without which the mlp rounds differently")
	}
	dir := t.TempDir()
	tool(t, qemu, "--version")
	emulated := filepath.Join(dir, "gaggle-arm64")
	tool(t, "go", "build", "-o", emulated, "./cmd/gaggle")
	writeTable(t, dir)

	// The native node refuses every other offer, so that under policy 2 the slow one gets its share.
	native := gaggletest.Serve(t, dir, "compute", "0", "0.5", "--bind", "127.0.0.1", "--load-delay", "0s")
	arm := gaggletest.Start(t, dir, qemu, emulated, "compute", "0", "0", "--bind", "127.0.0.1", "--verbose")
	armEntry := "127.0.0.1," + arm.Await(`msg=listening .*?port=(\d+)`)[1] + "\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "both"), []byte(armEntry+"127.0.0.1,"+native.Port+"\n"), 0o600))

	train := func(t *testing.T, program string, args ...string) (model []byte, report struct {
		Kernel          string  `json:"kernel"`
		ValidationError float64 `json:"validation_error"`
	}) {
		t.Helper()
		out := filepath.Join(t.TempDir(), "model.npz")
		outcome := gaggletest.Run(t, dir, program, append(args, "--out", out, "--json")...)
		require.Zero(t, outcome.Status, outcome.Stderr)
		require.NoError(t, json.Unmarshal([]byte(outcome.Stdout), &report))
		model, err := os.ReadFile(out)
		require.NoError(t, err)
		return model, report
	}

	// An emulated multiply-add costs as much as thousands of real ones.
	brief := map[ml.Kind][]string{ml.MLP: {"--epochs", "1", "--hidden", "40,20"}, "auto": {"--rounds", "1", "--ensemble", "2"}}
	// Auto makes hundreds of exchanges, too many to pause at refusals in each.
	policy := map[ml.Kind]string{"auto": "1"}
	for _, f := range families.All() {
		for _, label := range []string{"kind", "amount"} {
			if f.Name == ml.Classic && label == "amount" {
				continue
			}
			t.Run(fmt.Sprint(f.Name, "/", label), func(t *testing.T) {
				job := []string{"train", "table.csv", "--model", string(f.Name), "--label", label, "--shards", "4", "--rounds", "4"}
				job = append(job, brief[f.Name]...)
				want, here := train(t, gaggletest.Binary(t), job...)
				alone, there := train(t, qemu, append([]string{emulated}, job...)...)
				logged := len(arm.Output())
				mixed, together := train(t, gaggletest.Binary(t), append(job, "--nodes", "both", "--policy", cmp.Or(policy[f.Name], "2"))...)
				require.Equal(t, "neon", there.Kernel)
				require.Contains(t, arm.Output()[logged:], "model="+string(f.Name))
				require.Equal(t, here.ValidationError, there.ValidationError)
				require.Equal(t, here.ValidationError, together.ValidationError)
				if f.Name != ml.Classic {
					require.True(t, bytes.Equal(want, alone), "arm64 alone gives another model")
					require.True(t, bytes.Equal(want, mixed), "the mixed cluster gives another model")
				}
			})
		}
	}
}
