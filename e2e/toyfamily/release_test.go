//go:build compat

package toyfamily

import (
	"bytes"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestAReleasedNodeIsLeftOutWithAMessage(t *testing.T) {
	released := gaggletest.Start(t, t.TempDir(), gaggletest.ReleaseBinary(t), "compute", "0", "0", "--bind", "127.0.0.1")
	port, err := strconv.Atoi(released.Await(`listening port=(\d+)`)[1])
	require.NoError(t, err)
	const cause = "this version of gaggle does not know the toy model; upgrade it"

	job := toyJob(t)
	_, want := train(t, job)
	job.Local, job.Nodes = false, []dataset.Node{{Host: "127.0.0.1", Port: port}}
	c := newCoordinator(t)
	_, err = c.Train(t.Context(), job)
	require.ErrorIs(t, err, coordinator.ErrNoNodes)
	require.ErrorContains(t, err, cause)

	// So short a job can end before the released node has answered its probe, and then has nothing to say.
	var log bytes.Buffer
	job.Nodes, job.Log = append(job.Nodes, startNode(t)), slog.New(slog.NewTextHandler(&log, nil))
	message := fmt.Sprintf("127.0.0.1:%d are left out of this job: %s", port, cause)
	for tries := 0; tries < 100 && !strings.Contains(log.String(), message); tries++ {
		result, err := c.Train(t.Context(), job)
		require.NoError(t, err)
		require.Equal(t, want, modelFile(t, result))
	}
	require.Contains(t, log.String(), message)
}
