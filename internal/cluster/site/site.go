// Package site offers tables to a coordinator without handing over their rows.
//
// A site opens no port. It dials, and answers the coordinator's calls with counts and sums. What it keeps
// for a job only saves time: every call can be answered again after a restart.
package site

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/base/pause"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/ml"
)

// DefaultMinCount is the fewest rows of a value with which a site names it, unless its operator says otherwise.
const DefaultMinCount = 5

// Config describes a site.
type Config struct {
	ID string
	// Coordinator is the HOST:PORT of its Thrift service. TLS comes from [link.SiteTLS], or is nil.
	Coordinator string
	TLS         *tls.Config
	// Tables has the files of each, by its name.
	Tables map[string][]string
	// Withhold has columns, by name or by position from 1.
	Withhold []string
	MinCount int
	// Sheet and Encoding are for all files. A job may name an encoding if this does not.
	Sheet, Encoding string
	Files           confine.Files
	MaxWeights      int
	Workers         *ml.Workers
	Log             *slog.Logger
}

// A Site serves its tables to one coordinator.
type Site struct {
	config   Config
	limits   wire.Limits
	instance string
	tables   map[string]*offered

	mu   sync.Mutex
	jobs map[string]*job
}

// New looks at the start of each table, so that its operator hears of a mistake now.
func New(ctx context.Context, config Config) (*Site, error) {
	s := &Site{config: config, limits: link.Limits(config.MaxWeights), instance: rand.Text(), jobs: map[string]*job{}}
	var err error
	if s.tables, err = offerTables(ctx, &s.config); err != nil {
		return nil, err
	}
	return s, nil
}

// Serve dials until ctx ends, and again after every loss.
func (s *Site) Serve(ctx context.Context) {
	const firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second
	log, reported := s.config.Log.With("coordinator", s.config.Coordinator, "id", s.config.ID), ""
	defer s.endJobs()
	for wait := firstPause; ctx.Err() == nil; wait = min(2*wait, longestPause) {
		joined, outcome, cause := s.visit(ctx, log)
		if joined {
			wait, reported = firstPause, ""
		}
		// The text of a network error changes with each try's port.
		if ctx.Err() == nil && outcome != reported {
			reported = outcome
			log.Warn(outcome, "cause", cause)
		}
		_ = pause.For(ctx, wait) // The loop looks at ctx.
	}
}

// visit serves one connection to its end. outcome is a sentence for the log.
func (s *Site) visit(ctx context.Context, log *slog.Logger) (joined bool, outcome string, cause error) {
	const refused = "the coordinator refuses this site, which keeps asking"
	session, err := link.Dial(ctx, s.config.Coordinator, s.config.TLS)
	switch {
	case errors.Is(err, link.ErrNoSites), errors.Is(err, link.ErrNoTLS):
		return false, refused, err
	case err != nil:
		return false, "cannot reach the coordinator; still trying", err
	}
	defer context.AfterFunc(ctx, session.Close)()
	v := &visit{Site: s, session: session, log: log}
	var calls sync.WaitGroup
	for {
		stream, err := session.Accept()
		if err != nil {
			break
		}
		calls.Go(func() { v.answer(stream) })
	}
	session.Close()
	calls.Wait()
	s.noteLoss()
	switch refusal := v.refusal.Load(); {
	case refusal == nil:
		return false, refused, session.Cause()
	case *refusal != "":
		return false, refused, errors.New(*refusal)
	}
	return true, "the coordinator has gone; dialling again", session.Cause()
}

// A visit is one connection.
type visit struct {
	*Site
	session *link.Session
	log     *slog.Logger
	// refusal is nil until the coordinator has answered, and "" if it has taken the site.
	refusal atomic.Pointer[string]
}

func (v *visit) answer(stream *link.Stream) {
	defer stream.Close()
	c := &call{visit: v}
	if err := wire.AnswerOne(stream, v.limits, sitecalls.NewSiteServiceProcessor(c)); err != nil {
		cause := err.Error()
		if exception, ok := errors.AsType[thrift.TApplicationException](err); ok && exception.TypeId() == thrift.UNKNOWN_METHOD {
			cause += "; a site takes no path, no block and no shutdown"
		}
		v.log.Warn("refused a call", "cause", cause)
	}
	if c.job != nil {
		c.job.answered.Add(1)
		c.job.sent.Add(stream.Written())
		c.job.calls.Done()
	}
}
