package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// A Job is some sites at work on one table. It is safe for concurrent use.
type Job struct {
	hub     *Hub
	id      string
	table   string
	params  params.Params
	ids     []string
	log     *slog.Logger
	timeout time.Duration
	sites   []jobSite
	end     func()

	lastRows  atomic.Int32
	exchanges atomic.Int32 // under way
	outsiders sync.Map
}

type jobSite struct {
	received atomic.Int64
	// away is set from the warning that says so until the site is back.
	away atomic.Bool
	// fingerprint is nil until the site has read its table.
	fingerprint atomic.Pointer[uint64]
}

// Start waits for the sites of checked parameters. The job lasts until ctx ends or the hub is closed.
func (h *Hub) Start(ctx context.Context, p params.Params, log *slog.Logger) (*Job, error) {
	return h.start(ctx, p, log, h.config.Timeout)
}

// StartNow is [Hub.Start] for a quiet job that waits for no site.
func (h *Hub) StartNow(ctx context.Context, p params.Params) (*Job, error) {
	return h.start(ctx, p, slog.New(slog.DiscardHandler), 0)
}

func (h *Hub) start(ctx context.Context, p params.Params, log *slog.Logger, timeout time.Duration) (*Job, error) {
	p, err := h.await(ctx, p, log, timeout)
	if err != nil {
		return nil, err
	}
	ids, _ := p.WantedSites()
	j := &Job{hub: h, id: strings.ToLower(rand.Text()[:12]), table: p.SiteTable(), params: p, ids: ids, log: log, timeout: timeout, sites: make([]jobSite, len(ids))}
	j.end = sync.OnceFunc(j.tellEnded)
	h.mu.Lock()
	h.jobs[j] = true
	h.mu.Unlock()
	context.AfterFunc(ctx, j.end)
	log.Info(fmt.Sprintf("the table %s is at %s", j.table, text.Sites(ids)))
	return j, nil
}

// Params has the ids of the job's sites.
func (j *Job) Params() params.Params { return j.params }

// IDs are sorted, and a site's place among them is its number.
func (j *Job) IDs() []string { return j.ids }

// tellEnded lets the sites log the job and free its rows. One that is not told does so by itself.
func (j *Job) tellEnded() {
	const patience = 3 * time.Second
	h := j.hub
	ctx, cancel := context.WithTimeout(h.ctx, patience)
	defer cancel()
	var calls sync.WaitGroup
	for _, id := range j.ids {
		if m, _ := h.find(id, j.table); m != nil {
			calls.Go(func() {
				_, _ = m.session.Call(h.limits, func(conn thrift.TClient) error { return sitecalls.NewSiteServiceClient(conn).EndJob(ctx, j.id) })
			})
		}
	}
	calls.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.jobs, j)
}

func (j *Job) noteOutsider(id string) {
	if _, said := j.outsiders.LoadOrStore(id, true); !said {
		j.log.Warn(fmt.Sprintf("site %s also offers %s, but is not among the sites that this job began with", id, j.table))
	}
}

// A remoteCall is made anew on each connection that it is tried on.
type remoteCall func(context.Context, *sitecalls.SiteServiceClient) ([]byte, error)

// call waits for a site that is away, for at most the job's timeout in all. Its errors name the site.
func (j *Job) call(ctx context.Context, site int, do remoteCall) (reply []byte, err error) {
	h, id, patience := j.hub, j.ids[site], j.timeout
	for {
		m, err := j.reach(ctx, site, &patience)
		if err != nil {
			return nil, err
		}
		limited, cancel := context.WithTimeout(ctx, h.config.TaskTimeout)
		received, err := m.session.Call(h.limits, func(conn thrift.TClient) (err error) {
			reply, err = do(limited, sitecalls.NewSiteServiceClient(conn))
			return err
		})
		timedOut := limited.Err() != nil
		cancel()
		j.sites[site].received.Add(received)
		_, forgotten := errors.AsType[*sitecalls.Forgotten](err)
		switch refusal, refused := errors.AsType[*sitecalls.Refusal](err); {
		case err == nil || forgotten:
			return reply, err
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case refused:
			return nil, fmt.Errorf("site %s: %.2000s", id, text.Printable(refusal.Cause))
		case !m.session.Answers(ctx):
			m.session.Close()
			h.leave(m)
			patience -= time.Second // A site that keeps dying in this call and coming back must not hold the job for ever.
		case timedOut:
			return nil, fmt.Errorf("site %s has not answered within %v; raise --task-timeout if its table is that large", id, h.config.TaskTimeout)
		default:
			return nil, fmt.Errorf("site %s: %.2000s", id, text.Printable(err.Error()))
		}
	}
}

// reach takes the time that it waits off patience.
func (j *Job) reach(ctx context.Context, site int, patience *time.Duration) (*member, error) {
	h, id, own := j.hub, j.ids[site], &j.sites[site]
	for {
		m, changed := h.find(id, j.table)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case m != nil && *patience > -time.Minute:
			if own.away.Swap(false) {
				j.log.Info(fmt.Sprintf("site %s is back, and the job goes on", id))
			}
			return m, nil
		case *patience <= 0:
			return nil, j.givenUp(id)
		case !own.away.Swap(true) && h.ctx.Err() == nil:
			j.log.Warn(fmt.Sprintf("site %s is away, and its rows are nowhere else; waiting for it for up to %v", id, j.timeout))
		}
		began, timer := time.Now(), time.NewTimer(*patience)
		select {
		case <-changed:
		case <-timer.C:
		case <-ctx.Done():
		}
		timer.Stop()
		*patience -= time.Since(began)
	}
}

func (j *Job) givenUp(id string) error {
	present, _ := j.hub.offering(j.table)
	away := slices.DeleteFunc(slices.Clone(j.ids), func(other string) bool { return other != id && present[other] != nil })
	return fmt.Errorf("gave up on %s after waiting for %v (--site-timeout); start it again, and a job that has a checkpoint goes on from there", text.Sites(away), j.timeout)
}

// malformed is the error for an answer that cannot be used.
func (j *Job) malformed(site int) error {
	return fmt.Errorf("site %s sent an answer that is malformed or not finite; check that it runs this version of gaggle", j.ids[site])
}

// ask sends a request. model may be nil.
func (j *Job) ask(ctx context.Context, site int, request *link.Request, model []byte) (*link.Reply, error) {
	encoded, err := link.Encode(request)
	if err != nil {
		return nil, err
	}
	if encoded, err = j.call(ctx, site, func(ctx context.Context, client *sitecalls.SiteServiceClient) ([]byte, error) {
		return client.Ask(ctx, j.id, j.table, encoded, model)
	}); err != nil {
		return nil, err
	}
	reply, err := link.Decode[link.Reply](encoded)
	if err != nil {
		return nil, j.malformed(site)
	}
	return reply, nil
}

// checkRows refuses a site that has read its table again and found other rows.
func (j *Job) checkRows(site int, fingerprint uint64) error {
	first := &j.sites[site].fingerprint
	if first.CompareAndSwap(nil, &fingerprint); *first.Load() != fingerprint {
		return fmt.Errorf("the rows of site %s have changed since the job began; put them back to go on, or start the job afresh", j.ids[site])
	}
	return nil
}

// waitingBytes bounds the answers that are on their way or wait for an earlier site's.
const waitingBytes = 16 << 20

// inOrder calls some sites at once, and folds their answers in order. each estimates the memory that one takes.
func inOrder[T any](ctx context.Context, sites []int, each int, call func(context.Context, int) (T, error), fold func(int, T) error) error {
	const fewestAtOnce = 4
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	answers := make([]chan T, len(sites))
	start := func(i int) {
		answers[i] = make(chan T, 1)
		calls.Go(func() {
			if answer, err := call(ctx, sites[i]); err != nil {
				fail(err)
			} else {
				answers[i] <- answer
			}
		})
	}
	started := 0
	for i := range sites {
		for ; started < min(len(sites), i+max(fewestAtOnce, waitingBytes/max(each, 1))); started++ {
			start(started)
		}
		select {
		case answer := <-answers[i]:
			if err := fold(i, answer); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// everySite has the numbers of all the job's sites.
func (j *Job) everySite() []int {
	sites := make([]int, len(j.ids))
	for site := range sites {
		sites[site] = site
	}
	return sites
}

// askAll folds every site's reply. each estimates the bytes of a request or a reply, whichever is larger.
func (j *Job) askAll(ctx context.Context, each int, ask func(context.Context, int) (*link.Reply, error), fold func(site int, reply *link.Reply) (sound bool)) error {
	return inOrder(ctx, j.everySite(), each, ask, func(site int, reply *link.Reply) error {
		if !fold(site, reply) {
			return j.malformed(site)
		}
		return nil
	})
}

// AddBytes gives each site's scores what it has sent for the job so far.
func (j *Job) AddBytes(scores []metric.SiteScores) {
	for site := range scores {
		scores[site].BytesSent = j.sites[site].received.Load()
	}
}
