package pooled

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/learn/metric"
)

// A model is a file, with what its training printed.
type model struct{ path, output string }

func train(t *testing.T, data string, flags ...string) model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.npz")
	outcome := gaggletest.Gaggle(t, "", slices.Concat([]string{"train", data, "--out", path}, flags)...)
	require.Zero(t, outcome.Status, outcome.Stderr)
	return model{path, outcome.Stderr + outcome.Stdout}
}

// trainOnSites starts a site for each file, and ends them with the job.
func trainOnSites(t *testing.T, files, siteFlags []string, flags ...string) model {
	t.Helper()
	rig.KeepProcessesSmall(t)
	path := filepath.Join(t.TempDir(), "model.npz")
	job := gaggletest.Start(t, "", gaggletest.Binary(t),
		slices.Concat([]string{"train", "site:rows", "--listen", "0", "--sites", strconv.Itoa(len(files)), "--out", path}, flags)...)
	address := job.Await(`listening for sites on ([\d.:]+)`)[1]
	for site, file := range files {
		defer gaggletest.Start(t, "", gaggletest.Binary(t), slices.Concat([]string{"site", "rows=" + file, "--join", address, "--id", siteID(site)}, siteFlags)...).Kill()
	}
	// A large table at 20 sites on a small machine takes longer than gaggletest.Patience.
	<-job.Exited()
	require.Zero(t, job.Wait(), job.Output())
	return model{path, job.Output()}
}

func (m model) scores(t *testing.T, test string) metric.Values {
	t.Helper()
	outcome := gaggletest.Gaggle(t, "", "eval", "--json", m.path, test)
	require.Zero(t, outcome.Status, outcome.Stderr)
	var scores metric.Scores
	require.NoError(t, json.Unmarshal([]byte(outcome.Stdout), &scores))
	return scores.Metrics
}

// arrays has a hash of each. The manifest is left out, since it also says how the model was trained.
func (m model) arrays(t *testing.T) map[string]string {
	t.Helper()
	archive, err := zip.OpenReader(m.path)
	require.NoError(t, err)
	defer archive.Close()
	arrays := map[string]string{}
	for _, file := range archive.File {
		array, err := fs.ReadFile(archive, file.Name)
		require.NoError(t, err)
		arrays[file.Name] = fmt.Sprintf("%x", sha256.Sum256(array))
	}
	delete(arrays, "manifest.npy")
	return arrays
}

// predictions is a hash of them.
func (m model) predictions(t *testing.T, rows string) string {
	t.Helper()
	outcome := gaggletest.Gaggle(t, "", "predict", m.path, rows)
	require.Zero(t, outcome.Status, outcome.Stderr)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(outcome.Stdout)))
}
