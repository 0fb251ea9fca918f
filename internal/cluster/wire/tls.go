package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/gaggle/gaggle/internal/cluster/certs"
)

// handshakeBytes is several times what a caller with a certificate sends.
// The TLS library alone would buffer far more for a stranger.
const handshakeBytes = 16 << 10

// LoadTLS reads the files that `gaggle certs` wrote to dir. The result serves
// both ends, and each demands a certificate from the cluster's authority.
func LoadTLS(dir string) (*tls.Config, error) {
	member, authority, err := certs.Load(dir)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{member},
		RootCAs:      authority,
		ClientCAs:    authority,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		// Every member has this name, so a node may change its address.
		ServerName:             certs.MemberName,
		SessionTicketsDisabled: true,
	}, nil
}

// A handshakeConn gives back the bytes that showed it to be TLS, and meters the handshake.
type handshakeConn struct {
	net.Conn
	reader io.Reader
}

func (g *handshakeConn) Read(b []byte) (int, error) { return g.reader.Read(b) }

func (s *session) startTLS() error {
	in := &s.protocol.in
	metered := &io.LimitedReader{R: io.MultiReader(bytes.NewReader(in.early), s.socket), N: handshakeBytes}
	in.early = nil
	conn := &handshakeConn{Conn: s.socket, reader: metered}
	secure := tls.Server(conn, s.server.config.TLS)

	ctx, cancel := context.WithTimeout(s.ctx, in.limits.MessageTimeout)
	defer cancel()
	if err := secure.HandshakeContext(ctx); err != nil {
		if metered.N == 0 {
			err = errors.New("it is too long")
		}
		return fmt.Errorf("the TLS handshake failed: %w", err)
	}
	conn.reader = metered.R
	in.conn, s.protocol.out.conn = secure, secure
	s.peer.Verified = len(secure.ConnectionState().VerifiedChains) > 0
	return nil
}
