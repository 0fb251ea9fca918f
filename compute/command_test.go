package compute_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestBadCommandLinesAreNamed(t *testing.T) {
	for line, want := range map[string]struct {
		status int
		cause  string
	}{
		"compute 9091":                        {2, "PORT LOAD_PROBABILITY"},
		"compute 65536 0":                     {2, "the port"},
		"compute 0 1.5":                       {2, "load probability"},
		"compute 0 NaN":                       {2, "load probability"},
		"compute 0 0 --allow 10.0.0.0/33":     {2, "--allow"},
		"compute 0 0 --allow ,":               {2, "--allow"},
		"compute 0 0 --cache-size lots":       {2, "512MiB"},
		"compute 0 0 --max-message-size 2GiB": {2, "below 2GiB"},
		"compute 0 0 --field-order xy":        {2, "vw, wv"},
		"compute 0 0 --join localhost":        {2, "HOST:PORT"},
		"compute 0 0 --root missing":          {2, "--root"},
		"compute 0 0 --tls missing":           {2, "gaggle certs"},
		"compute 0 0 --root=":                 {2, "--root is empty"},
		"compute 0 0 --tls=":                  {2, "--tls is empty"},
		"certs":                               {2, "DIR"},
		"certs tls --days 0":                  {2, "--days"},
	} {
		outcome := gaggletest.Gaggle(t, t.TempDir(), strings.Fields(line)...)
		require.Equal(t, want.status, outcome.Status, line)
		require.Contains(t, outcome.Stderr, want.cause, line)
		require.Equal(t, 1, strings.Count(outcome.Stderr, "\n"), line)
	}
}

func TestCertsAndVariablesMakeAGuardedNode(t *testing.T) {
	dir := t.TempDir()
	require.Zero(t, gaggletest.Gaggle(t, dir, "certs", "tls").Status)
	require.Equal(t, 1, gaggletest.Gaggle(t, dir, "certs", "tls").Status)
	require.Zero(t, gaggletest.Gaggle(t, dir, "certs", "caller", "--ca", "tls").Status)
	t.Setenv("GAGGLE_TLS", "tls")
	t.Setenv("GAGGLE_ALLOW", "192.0.2.0/24, ::ffff:127.0.0.1")
	t.Setenv("GAGGLE_ROOT", "")
	t.Setenv("GAGGLE_THREADS", "3")
	t.Setenv("GAGGLE_CACHE_SIZE", "1.5 MB")
	p := gaggletest.Serve(t, dir, "compute", "0", "0")

	_, err := dial(t, p.Address()).Ping(t.Context())
	require.ErrorContains(t, err, "only callers with TLS")

	secure, err := wire.LoadTLS(filepath.Join(dir, "caller"))
	require.NoError(t, err)
	conn, err := wire.Dialer{TLS: secure}.Dial(t.Context(), p.Address(), true)
	require.NoError(t, err)
	defer conn.Close()
	member := gaggle.NewGoComputeClient(conn)
	said, err := member.Describe(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 3, said.Threads)
	require.NoError(t, member.ShutDown(t.Context(), ""))
	require.Zero(t, p.Wait())
}
