package compute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/base/pause"
	"github.com/gaggle/gaggle/internal/cluster/wire"
)

const (
	joinInterval = time.Second
	joinTimeout  = 3 * time.Second
)

// Join makes a node offer itself to a Go coordinator.
type Join struct {
	// Coordinator is the HOST:PORT of its Thrift service. Empty means no joining.
	Coordinator string
	// Host is where the coordinator finds the node. Empty means the address that
	// the node is bound to, or else the one that its call comes from.
	Host string
	// ID names the node across restarts. Empty means its host name and port.
	ID string
}

// A member keeps a node on its coordinator's list.
type member struct {
	Join
	port   int
	token  string
	dialer wire.Dialer
	log    *slog.Logger

	conn     *wire.Conn
	joined   bool   // ever
	reported string // the last outcome in the log
}

func (n *Node) newMember() *member {
	join := n.config.Join
	if bound := n.server.Addr().Addr(); join.Host == "" && !bound.IsUnspecified() {
		join.Host = bound.String()
	}
	if join.ID == "" {
		name, _ := os.Hostname() // Without one, the host or the port must do.
		// Machines cloned from one image, and nodes bound to one machine's several addresses, share a name.
		if join.Host != "" && join.Host != name {
			name += "/" + join.Host
		}
		join.ID = fmt.Sprintf("%s:%d", cmp.Or(name, "node"), n.Port())
	}
	return &member{
		Join:   join,
		port:   n.Port(),
		token:  n.config.Token,
		dialer: wire.Dialer{TLS: n.config.Wire.TLS, Limits: n.config.Wire.Limits},
		log:    n.log.With("coordinator", join.Coordinator, "id", join.ID),
	}
}

// run joins again and again, since the coordinator may have restarted, and leaves when ctx ends.
func (m *member) run(ctx context.Context) {
	defer m.hangUp()
	for ctx.Err() == nil {
		m.report(m.call(ctx, func(ctx context.Context, coordinator *gaggle.GoCoordinatorClient) error {
			return coordinator.Join(ctx, m.ID, m.Host, int32(m.port), m.dialer.TLS != nil, m.token)
		}))
		_ = pause.For(ctx, joinInterval) // The loop looks at ctx.
	}
	if !m.joined {
		return
	}
	err := m.call(ctx, func(ctx context.Context, coordinator *gaggle.GoCoordinatorClient) error {
		return coordinator.Leave(ctx, m.ID, m.token)
	})
	if err != nil {
		m.log.Warn("cannot tell the coordinator that this node leaves", "cause", err)
	}
}

// call is not cut short by ctx: an abandoned join could overtake the leave that follows it.
func (m *member) call(ctx context.Context, call func(context.Context, *gaggle.GoCoordinatorClient) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), joinTimeout)
	defer cancel()
	if m.conn != nil && !m.conn.Broken() {
		if err := call(ctx, gaggle.NewGoCoordinatorClient(m.conn)); !m.conn.Broken() || ctx.Err() != nil {
			return err
		}
	}

	conn, err := m.dialer.Dial(ctx, m.Coordinator, m.dialer.TLS != nil)
	if err != nil {
		return err
	}
	m.conn = conn
	coordinator := gaggle.NewGoCoordinatorClient(conn)
	if _, err := coordinator.Describe(ctx); err != nil {
		// A Python coordinator serves nobody else while a connection is open.
		m.hangUp()
		if exception, ok := errors.AsType[thrift.TApplicationException](err); ok && exception.TypeId() == thrift.UNKNOWN_METHOD {
			return &gaggle.Refused{Cause: "it is not a Go coordinator; list this node in the nodes file instead"}
		}
		return err
	}
	return call(ctx, coordinator)
}

func (m *member) hangUp() {
	if m.conn != nil {
		m.conn.Close()
	}
}

// report logs an outcome only when it differs from the one before.
func (m *member) report(err error) {
	refusal, refused := errors.AsType[*gaggle.Refused](err)
	// The text of a network error changes with each try's port.
	outcome := "unreachable"
	if err == nil {
		outcome, m.joined = "joined", true
	} else if refused {
		outcome = "refused: " + refusal.Cause
	}
	if outcome == m.reported {
		return
	}
	m.reported = outcome
	switch {
	case err == nil:
		m.log.Info("joined")
	case refused:
		m.log.Warn("the coordinator refuses this node, which keeps asking", "cause", refusal.Cause)
	default:
		m.log.Warn("cannot reach the coordinator; still trying", "cause", err)
	}
}
