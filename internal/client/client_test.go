package client_test

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/client"
	"github.com/gaggle/gaggle/internal/gaggletest"
	"github.com/gaggle/gaggle/internal/params"
)

func TestAServerThatAcceptsAndSaysNothingIsNamedAsBusy(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	_, err = client.Client{Address: listener.Addr().String(), Patience: time.Second}.Train(t.Context(), "nodes", params.Params{})
	require.ErrorContains(t, err, "may be busy")
	require.NotErrorIs(t, err, context.Canceled)
}

func TestAComputeNodeIsNoCoordinator(t *testing.T) {
	node := gaggletest.Serve(t, t.TempDir(), "compute", "0", "0")
	_, err := client.Client{Address: node.Address()}.Train(t.Context(), "nodes", params.Params{})
	require.ErrorContains(t, err, "is not a coordinator")
}
