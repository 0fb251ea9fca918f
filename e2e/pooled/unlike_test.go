package pooled

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// FLamby's figures for these files: pooled 20.5%, its best federated method 21.5%, FedAvg 25.2%.
func TestTheHospitalsDoBetterTogether(t *testing.T) {
	t.Parallel()
	var files []string
	for _, name := range []string{"cleveland", "hungarian", "switzerland", "va"} {
		files = append(files, gaggletest.Shared(t, "hospitals/"+name+".csv"))
	}
	errorOf := func(m model) float64 { return *m.scores(t, gaggletest.Shared(t, "hospitals/test.csv")).Error }
	for _, name := range []string{"trees", "auto"} {
		flags := []string{"--label", "disease", "--model", name}
		together := errorOf(trainOnSites(t, files, nil, flags...))
		t.Logf("%s: %.1f%% together", name, 100*together)
		assert.LessOrEqual(t, together, 0.215)
		// Switzerland has one class only, from which nothing can be learnt.
		for _, file := range slices.Delete(slices.Clone(files), 2, 3) {
			t.Logf("%s: %.1f%% from %s alone", name, 100*errorOf(train(t, file, flags...)), file)
		}
	}
}

// letters are those of the standard job.
func letters(t *testing.T) (training, validation table) {
	t.Helper()
	rows := readRows(t, gaggletest.Shared(t, "letters/letter-recognition.data"))
	var header []string
	for column := range len(rows[0]) - 1 {
		header = append(header, "x"+strconv.Itoa(column))
	}
	for i, row := range rows {
		rows[i] = append(row[1:], row[0])
	}
	header = append(header, "letter")
	return table{header, rows[:16500]}, table{header, rows[16500:]}
}

func TestTheMLPLearnsFromLettersSortedIntoSites(t *testing.T) {
	t.Parallel()
	training, validation := letters(t)
	test := validation.write(t)
	m := trainOnSites(t, training.sortedBy(16).cut(t, 11, nil), nil, "--label", "letter", "--model", "mlp", "--validate", test)
	assert.Contains(t, m.output, "the sites are unlike each other")
	wrong := *m.scores(t, test).Error
	t.Logf("%.2f%%", 100*wrong)
	assert.LessOrEqual(t, wrong, 0.026)
}

func TestAFolderOfSortedShardsIsToldWhatToChange(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, classes := range map[string][]int{"train_letters1.txt": {0}, "train_letters2.txt": {1}, "validate_letters.txt": {0, 1}} {
		var rows []byte
		for row := range 600 {
			class := classes[row%len(classes)]
			rows = fmt.Appendf(rows, "%d,%d,%d\n", row%7+5*class, row%11, class)
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), rows, 0o600))
	}
	flags := []string{"--model", "mlp", "--hidden", "8", "--rounds", "3", "--epochs", "2"}
	warned := train(t, dir, flags...)
	require.Regexp(t, "the shards are unlike each other.*--local-steps 12", warned.output)

	flags = append(flags, "--local-steps", "12")
	here := train(t, dir, flags...)
	assert.NotContains(t, here.output, "unlike")
	assert.NotEqual(t, warned.arrays(t), here.arrays(t))

	nodes := filepath.Join(t.TempDir(), "nodes.txt")
	node := gaggletest.Serve(t, "", "compute", "0", "0", "--bind", "127.0.0.1")
	require.NoError(t, os.WriteFile(nodes, []byte("127.0.0.1,"+node.Port), 0o600))
	assert.Equal(t, here.arrays(t), train(t, dir, append(flags, "--nodes", nodes)...).arrays(t))
}
