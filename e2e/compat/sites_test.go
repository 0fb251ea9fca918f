//go:build compat

package compat

import (
	"crypto/tls"
	"crypto/x509"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	calls "github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/certs"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestASitesCertificateIsRefusedForEveryNodeCall(t *testing.T) {
	t.Parallel()
	for name, version := range map[string]func(*testing.T) gaggle{"a released node": release, "today's node": today} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The node's folder also holds the sites' authority, as a coordinator's may.
			g := version(t)
			g.run("certs", "tls")
			g.upgraded().run("certs", "tls", "--coordinator")
			g.upgraded().run("certs", "north", "--site", "north", "--ca", "tls")
			node := g.node("--tls", "tls")

			// answered reports whether the node says anything at all to a call, which has no arguments.
			answered := func(load func(string) (tls.Certificate, *x509.CertPool, error), folder, method string) bool {
				own, _, err := load(g.Path(folder))
				require.NoError(t, err)
				conn, err := tls.Dial("tcp", node.Address(), &tls.Config{
					InsecureSkipVerify: true, GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil },
				})
				require.NoError(t, err, "in TLS 1.3 the verdict on a client comes after its handshake")
				defer conn.Close()
				_, _ = conn.Write(gaggletest.RawCall(method).Stop()) // The read reports a refusal.
				n, _ := conn.Read(make([]byte, 1))
				return n > 0
			}
			for method := range calls.NewGoComputeProcessor(nil).ProcessorMap() {
				assert.False(t, answered(certs.LoadSite, "north", method), method)
				assert.False(t, answered(certs.LoadCoordinator, "tls", method), method)
				assert.True(t, answered(certs.Load, "tls", method), "%s from a member", method)
			}
			node.Await("unknown authority")
		})
	}
}

func TestASiteSaysThatAReleasedCoordinatorTakesNone(t *testing.T) {
	t.Parallel()
	coordinator := release(t).service()
	site := today(t).withData().start("site", "customers=table.csv", "--join", coordinator.Address(), "--id", "north")
	site.Await("the coordinator refuses this site.*it takes no sites")
}
