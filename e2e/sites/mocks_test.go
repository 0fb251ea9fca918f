package sites

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// An offer is what came of a site's dialling a mock coordinator.
type offer struct {
	*link.Session
	err error
}

// mockCoordinator listens on the study's port, and returns when the first site has dialled. config may be nil.
func (s *study) mockCoordinator(config *tls.Config) (*link.Session, error) {
	s.t.Helper()
	port, err := strconv.Atoi(s.port)
	require.NoError(s.t, err)
	offers := make(chan offer)
	server, err := wire.Listen(wire.ServerConfig{Bind: "127.0.0.1", Port: port, Sites: func(socket net.Conn) {
		session, _, err := link.Take(s.t.Context(), socket, config)
		select {
		case offers <- offer{session, err}:
		case <-s.t.Context().Done():
		}
		if err == nil {
			<-s.t.Context().Done()
		}
	}})
	require.NoError(s.t, err)
	var serving sync.WaitGroup
	s.t.Cleanup(serving.Wait)
	serving.Go(func() {
		_ = server.Serve(s.t.Context(), func(wire.Peer) thrift.TProcessor { return sitecalls.NewSiteHostProcessor(nil) }) // It ends with the test.
	})
	select {
	case first := <-offers:
		return first.Session, first.err
	case <-time.After(gaggletest.Patience):
		require.FailNow(s.t, "no site has dialled")
		return nil, nil
	}
}

// callsOn makes each call of a generated client on a stream of its own.
type callsOn struct{ session *link.Session }

func (c callsOn) Call(ctx context.Context, method string, args, result thrift.TStruct) (meta thrift.ResponseMeta, err error) {
	_, err = c.session.Call(wire.Limits{}, func(conn thrift.TClient) (err error) {
		meta, err = conn.Call(ctx, method, args, result)
		return err
	})
	return meta, err
}

// dialAsSite waits until the study's coordinator listens. config may be nil.
func (s *study) dialAsSite(coordinator *gaggletest.Process, config *tls.Config) (*link.Session, error) {
	s.t.Helper()
	coordinator.Await("listening")
	session, err := link.Dial(s.t.Context(), "127.0.0.1:"+s.port, config)
	if err == nil {
		s.t.Cleanup(session.Close)
	}
	return session, err
}

// answerCalls returns when the connection has ended.
func answerCalls(session *link.Session, service sitecalls.SiteService) {
	for {
		stream, err := session.Accept()
		if err != nil {
			return
		}
		go func() {
			defer stream.Close()
			_ = wire.AnswerOne(stream, wire.Limits{}, sitecalls.NewSiteServiceProcessor(service)) // The tests look at the coordinator.
		}()
	}
}

// requireRefusal returns the cause that a site has given.
func requireRefusal(t *testing.T, err error) string {
	t.Helper()
	refusal, refused := errors.AsType[*sitecalls.Refusal](err)
	require.True(t, refused, "got %v, want a refusal", err)
	return refusal.Cause
}
