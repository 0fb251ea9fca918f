package browser

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// A cluster is a coordinator with --http. It starts with no nodes.
type cluster struct {
	t           *testing.T
	dir         string
	flags       []string
	coordinator *gaggletest.Process
	httpPort    string
}

func startCluster(t *testing.T, flags ...string) *cluster {
	t.Helper()
	c := &cluster{t: t, dir: t.TempDir(), flags: flags}
	c.start("0", "0")
	return c
}

// Under policy 1 a node gets a task even though it refused it, and then delays it.
func (c *cluster) start(thriftPort, httpPort string) {
	c.t.Helper()
	args := []string{"coordinator", thriftPort, "1", "--bind", "127.0.0.1", "--http", httpPort, "--state", "state"}
	c.coordinator = gaggletest.Serve(c.t, c.dir, append(args, c.flags...)...)
	c.httpPort = c.coordinator.Await(`msg=http .*?port=(\d+)`)[1]
}

func (c *cluster) restart() {
	c.t.Helper()
	c.start(c.coordinator.Port, c.httpPort)
}

func (c *cluster) url() string { return "http://127.0.0.1:" + c.httpPort + "/" }

// join adds a Go node. A load of "1" makes it slow without keeping a core busy.
func (c *cluster) join(load string, flags ...string) *gaggletest.Process {
	c.t.Helper()
	args := []string{"compute", "0", load, "--bind", "127.0.0.1", "--threads", "1", "--load-delay", "10ms", "--join", c.coordinator.Address()}
	return gaggletest.Serve(c.t, c.dir, append(args, flags...)...)
}

// submit posts a job as another user would, and returns its id.
func (c *cluster) submit(route, body string) string {
	c.t.Helper()
	response, err := http.Post(c.url()+"api/"+route, "application/json", strings.NewReader(body))
	require.NoError(c.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	require.Equal(c.t, http.StatusCreated, response.StatusCode, "%s", answer)
	var job struct{ ID string }
	require.NoError(c.t, json.Unmarshal(answer, &job))
	return job.ID
}
