package treesfamily_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
)

// Every row has many copies, and others that differ only in the label. The best possible error is 0.2.
func TestItLearnsATableOfFewValuesAndNoisyLabels(t *testing.T) {
	const side = 20
	random := rand.New(rand.NewPCG(1, 2))
	usual, rows := random.Perm(side*side), make([]string, 8000)
	for i := range rows {
		cell := random.IntN(side * side)
		rows[i] = fmt.Sprintf("%d,%d,%d", cell/side, cell%side, (usual[cell]+random.IntN(5)/4)%2)
	}
	folder := t.TempDir()
	for i, name := range []string{"train_letters1.txt", "train_letters2.txt", "train_letters3.txt", "validate_letters.txt"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(strings.Join(rows[2000*i:][:2000], "\n")+"\n"), 0o600))
	}
	for _, data := range []string{writeTable(t, "a,b,y", rows), folder} {
		result, _ := train(t, coordinator.Job{Local: true, Params: coordinator.Params{Data: data, Model: "trees", Rounds: new(100), Eta: new(0.5), Ensemble: 2}})
		require.Less(t, result.Errors[result.Round], 0.27, data)
	}
}
