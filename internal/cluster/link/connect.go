package link

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/hashicorp/yamux"
	"github.com/gaggle/gaggle/internal/cluster/certs"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/cluster/wire"
)

// After take_site, a site sends one of these.
const plainMode, tlsMode = 1, 2

// SiteTLS reads a site's files. id is the one that its certificate gives it.
func SiteTLS(dir string) (config *tls.Config, id string, err error) {
	own, authority, err := certs.LoadSite(dir)
	if err != nil {
		return nil, "", err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{own}, RootCAs: authority, ServerName: certs.CoordinatorName,
	}, own.Leaf.Subject.CommonName, nil
}

// CoordinatorTLS reads the files that a coordinator shows to sites.
func CoordinatorTLS(dir string) (*tls.Config, error) {
	own, authority, err := certs.LoadCoordinator(dir)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{own}, ClientCAs: authority,
		ClientAuth: tls.RequireAndVerifyClientCert, SessionTicketsDisabled: true,
	}, nil
}

// ErrNoSites means that the port is served, but not by a coordinator that takes sites.
var ErrNoSites = errors.New("it takes no sites; there, run 'gaggle train site:NAME --listen PORT' or 'gaggle coordinator --http'")

// ErrNoTLS means that the coordinator has not shown a certificate of the site's authority.
var ErrNoTLS = errors.New("no TLS with it; give it --tls, with files from the same authority as this site's")

// Dial connects a site to its coordinator. With a config it never falls back to a plain connection.
func Dial(ctx context.Context, address string, config *tls.Config) (session *Session, err error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			socket.Close()
		}
	}()
	err = sitecalls.NewSiteHostClient(wire.NewConn(socket, wire.Limits{})).TakeSite(ctx)
	if _, answered := errors.AsType[thrift.TApplicationException](err); answered {
		return nil, ErrNoSites
	} else if err != nil {
		return nil, err
	}
	conn, mode := socket, byte(plainMode)
	if config != nil {
		conn, mode = tls.Client(socket, config), tlsMode
	}
	if _, err := socket.Write([]byte{mode}); err != nil {
		return nil, err
	}
	if secure, ok := conn.(*tls.Conn); ok {
		if err := secure.HandshakeContext(ctx); err != nil {
			return nil, fmt.Errorf("%w (%w)", ErrNoTLS, err)
		}
	}
	return newSession(conn, yamux.Client)
}

// Take is the coordinator's side of [Dial], from the reply to take_site on. config may be nil. certified
// is the id in the site's certificate, or "" on a plain connection.
func Take(ctx context.Context, socket net.Conn, config *tls.Config) (session *Session, certified string, err error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	var mode [1]byte
	if _, err := io.ReadFull(socket, mode[:]); err != nil {
		return nil, "", err
	}
	conn := socket
	switch {
	case mode[0] == tlsMode && config == nil:
		return nil, "", errors.New("it uses TLS, and this coordinator has no --tls files for sites; 'gaggle certs DIR --coordinator' makes them")
	case mode[0] == tlsMode:
		secure := tls.Server(socket, config)
		if err := secure.HandshakeContext(ctx); err != nil {
			return nil, "", fmt.Errorf("the TLS handshake failed: %w", err)
		}
		conn, certified = secure, secure.ConnectionState().PeerCertificates[0].Subject.CommonName
	case mode[0] != plainMode:
		return nil, "", errors.New("it is a site of a later release; upgrade this coordinator")
	}
	if session, err = newSession(conn, yamux.Server); err == nil {
		go func() {
			// A site makes no calls, and its streams must not pile up here.
			_, _ = session.Accept()
			session.Close()
		}()
	}
	return session, certified, err
}

// IsLoopback reports whether a host is surely this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.Unmap().IsLoopback()
}
