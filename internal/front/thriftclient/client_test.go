package thriftclient_test

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
	"github.com/gaggle/gaggle/internal/front/thriftclient"
	"github.com/gaggle/gaggle/internal/learn/params"
)

func TestAServerThatAcceptsAndSaysNothingIsNamedAsBusy(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	_, err = thriftclient.Client{Address: listener.Addr().String(), Patience: time.Second}.Train(t.Context(), "nodes", params.Params{})
	require.ErrorContains(t, err, "may be busy")
	require.NotErrorIs(t, err, context.Canceled)
}

func TestAComputeNodeIsNoCoordinator(t *testing.T) {
	node := gaggletest.Serve(t, t.TempDir(), "compute", "0", "0")
	_, err := thriftclient.Client{Address: node.Address()}.Train(t.Context(), "nodes", params.Params{})
	require.ErrorContains(t, err, "is not a coordinator")
}
