package sites

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/certs"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// certify makes the folder "head", with the files of both a node and the sites' coordinator, and one for each site.
func (s *study) certify(ids ...string) {
	s.t.Helper()
	commands := [][]string{{"certs", "head"}, {"certs", "head", "--coordinator"}}
	for _, id := range ids {
		commands = append(commands, []string{"certs", id, "--site", id, "--ca", "head"})
	}
	for _, command := range commands {
		outcome := s.head.Gaggle(command...)
		require.Zero(s.t, outcome.Status, outcome.Stderr)
	}
}

// showing gives a peer that checks nothing, and shows its certificate whichever authority is asked for.
func (s *study) showing(load func(string) (tls.Certificate, *x509.CertPool, error), folder string) *tls.Config {
	s.t.Helper()
	own, _, err := load(s.head.Path(folder))
	require.NoError(s.t, err)
	return &tls.Config{
		Certificates: []tls.Certificate{own}, InsecureSkipVerify: true, ClientAuth: tls.RequireAnyClientCert,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil },
	}
}

// A poser claims an id, and passes on what the coordinator says to that.
type poser struct {
	sitecalls.SiteService
	id       string
	refusals chan string
}

func (p poser) Describe(context.Context) ([]byte, error) {
	return link.Encode(&link.Description{ID: p.id, Instance: "poser", Tables: []link.Table{{Name: "patients"}}})
}

func (p poser) Welcome(_ context.Context, refusal string) error {
	p.refusals <- refusal
	return nil
}

// pose returns the coordinator's refusal, which is "" if it has taken the site.
func (s *study) pose(coordinator *gaggletest.Process, id string, config *tls.Config) string {
	s.t.Helper()
	session, err := s.dialAsSite(coordinator, config)
	if err != nil {
		return err.Error()
	}
	p := poser{id: id, refusals: make(chan string, 2)}
	go func() {
		answerCalls(session, p)
		p.refusals <- "hung up"
	}()
	return <-p.refusals
}

func TestTLSHidesEverythingAndChangesNoModel(t *testing.T) {
	s := newStudy(t)
	s.certify("north", "south")
	north, south := s.twoSites()
	want := s.train(trees).Result()

	for _, site := range []*site{north, south} {
		site.Kill()
		site.line, site.flags = rig.NewLine(t, s.port), []string{"--tls", s.head.Path(site.id)}
		site.start()
	}
	rig.RequireSameModel(t, want, s.train(trees, "--listen", "127.0.0.1:"+s.port, "--tls", "head").Result())
	north.Await(`msg="job ended".* certified=true`)
	require.NotEmpty(t, north.line.Sent())
	assert.Empty(t, search{}.addWord("patients").addWord("cardiology").in(north.line.Sent()...))
}

func TestTheHubTakesASiteOnlyWithItsOwnCertificate(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*study) *gaggletest.Process{
		"train": func(s *study) *gaggletest.Process {
			return s.train(trees, "--sites", "9", "--listen", "127.0.0.1:"+s.port, "--tls", "head").Process
		},
		"coordinator":            func(s *study) *gaggletest.Process { return s.serve("--tls", "head").Process },
		"coordinator --tls-only": func(s *study) *gaggletest.Process { return s.serve("--tls", "head", "--tls-only").Process },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			s.certify("north")
			strangers := &study{t: t, head: rig.NewMachine(t)}
			strangers.certify("north")
			coordinator := start(s)

			assert.Contains(t, s.pose(coordinator, "south", s.showing(certs.LoadSite, "north")), `calls itself south, and its certificate is for "north"`)
			assert.Contains(t, s.pose(coordinator, "north", nil), "only sites with a certificate")
			assert.Equal(t, "hung up", s.pose(coordinator, "north", s.showing(certs.Load, "head")), "a node's")
			assert.Equal(t, "hung up", s.pose(coordinator, "north", s.showing(certs.LoadCoordinator, "head")), "the coordinator's")
			assert.Equal(t, "hung up", s.pose(coordinator, "north", strangers.showing(certs.LoadSite, "north")), "another authority's")
			assert.NotContains(t, coordinator.Output(), "a site has joined")
			assert.Empty(t, s.pose(coordinator, "north", s.showing(certs.LoadSite, "north")))
		})
	}
}

func TestASiteJoinsOnlyItsCoordinator(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]func(*study) *tls.Config{
		"another site": func(s *study) *tls.Config { return s.showing(certs.LoadSite, "south") },
		"a node":       func(s *study) *tls.Config { return s.showing(certs.Load, "head") },
		"without TLS":  func(*study) *tls.Config { return nil },
		"another authority's coordinator": func(s *study) *tls.Config {
			strangers := &study{t: s.t, head: rig.NewMachine(s.t)}
			strangers.certify()
			return strangers.showing(certs.LoadCoordinator, "head")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			s.certify("north", "south")
			north := s.site("north", rig.Patients(1, 20).CSV(), "--tls", s.head.Path("north"))
			_, err := s.mockCoordinator(config(s))
			assert.Error(t, err)
			north.Await("no TLS with it; give it --tls, with files from the same authority")
			assert.Empty(t, search{}.addWord("patients").in(north.line.Sent()...))
		})
	}
}

// The handshake comes before any call, so describe stands for them all.
func TestNodesAndCoordinatorsRefuseTheSitesCertificates(t *testing.T) {
	s := newStudy(t)
	s.certify("north")
	servers := []*gaggletest.Process{s.head.Node("0", "0", "--tls", "head"), s.serve("--tls", "head").Process}
	for _, server := range servers {
		describe := func(config *tls.Config) error {
			conn, err := wire.Dialer{TLS: config}.Dial(t.Context(), server.Address(), true)
			if err == nil {
				defer conn.Close()
				_, err = gaggle.NewGoComputeClient(conn).Describe(t.Context())
			}
			return err
		}
		assert.NoError(t, describe(s.showing(certs.Load, "head")))
		assert.Error(t, describe(s.showing(certs.LoadSite, "north")))
		assert.Error(t, describe(s.showing(certs.LoadCoordinator, "head")))
		server.Await("unknown authority")
	}
}

func TestASecondSiteWithAnIDIsRefused(t *testing.T) {
	s := newStudy(t)
	north := s.site("north", rig.Patients(1, 20).CSV())
	job := s.train(trees, "--sites", "2")
	north.Await("msg=joined")
	assert.Contains(t, s.pose(job.Process, "north", nil), "another site with the id north is connected")
	assert.Equal(t, 1, job.Count("a site has joined"))
}
