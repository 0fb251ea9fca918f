// Package hub is a coordinator's side of its sites: who is connected, and the exchanges of jobs on their rows.
//
// A site's rows have one place, so there is nothing to schedule and nothing to verify them against. An
// exchange calls every site of its job, and waits for one that is away.
package hub

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// DefaultTimeout is how long a job waits for a site unless [Config] says otherwise.
const DefaultTimeout = 10 * time.Minute

// Config sets up a [Hub]. Its zero value takes sites on loopback.
type Config struct {
	// TLS comes from [link.CoordinatorTLS]. With it, every site needs a certificate.
	TLS *tls.Config
	// Insecure takes sites without one from other machines.
	Insecure bool
	// Timeout bounds the wait for a site, and TaskTimeout that for one answer of a site that is there.
	Timeout, TaskTimeout time.Duration
	MaxWeights           int
	Log                  *slog.Logger
}

// A Hub is safe for concurrent use.
type Hub struct {
	config   Config
	limits   wire.Limits
	warnings *wire.Warnings
	ctx      context.Context
	stop     context.CancelFunc

	mu      sync.Mutex
	members map[string]*member
	jobs    map[*Job]bool
	// refused has what has been logged of the sites that keep asking.
	refused map[string]bool
	// changed is closed and replaced when a site comes or goes.
	changed chan struct{}
}

// A member is a site on one connection.
type member struct {
	link.Description
	session   *link.Session
	certified bool
	// since is when it came or, once gone is set, when it went.
	since time.Time
	gone  bool
}

func (m *member) offers(table string) bool {
	return !m.gone && slices.ContainsFunc(m.Tables, func(t link.Table) bool { return t.Name == table })
}

// New takes no site until its Take is given to a server.
func New(config Config) *Hub {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	config.Timeout, config.TaskTimeout = cmp.Or(config.Timeout, DefaultTimeout), cmp.Or(config.TaskTimeout, DefaultTimeout)
	h := &Hub{
		config: config, limits: link.Limits(config.MaxWeights), warnings: wire.NewWarnings(config.Log),
		members: map[string]*member{}, jobs: map[*Job]bool{}, refused: map[string]bool{}, changed: make(chan struct{}),
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	return h
}

// Close tells the sites that all jobs have ended, and hangs up.
func (h *Hub) Close() {
	h.mu.Lock()
	jobs := slices.Collect(maps.Keys(h.jobs))
	h.mu.Unlock()
	var ending sync.WaitGroup
	for _, j := range jobs {
		ending.Go(j.end)
	}
	ending.Wait()
	h.stop()
}

// greetingTimeout bounds the calls with which a site is taken.
const greetingTimeout = 30 * time.Second

// Take is for [wire.ServerConfig.Sites].
func (h *Hub) Take(socket net.Conn) {
	session, certified, err := link.Take(h.ctx, socket, h.config.TLS)
	if err != nil {
		h.noteRefusal(socket, err)
		return
	}
	defer session.Close()
	defer context.AfterFunc(h.ctx, session.Close)()
	ctx, cancel := context.WithTimeout(h.ctx, greetingTimeout)
	defer cancel()
	m, refusal := h.greet(ctx, session, certified)
	if refusal == nil {
		refusal = h.admit(ctx, m)
	}
	_, _ = session.Call(h.limits, func(conn thrift.TClient) error { // A site that does not hear it dials again.
		if refusal != nil {
			return sitecalls.NewSiteServiceClient(conn).Welcome(ctx, refusal.Error())
		}
		return sitecalls.NewSiteServiceClient(conn).Welcome(ctx, "")
	})
	if refusal != nil {
		h.noteRefusal(socket, refusal)
		return
	}
	<-session.Done()
	if h.leave(m) && h.ctx.Err() == nil {
		h.config.Log.Info("a site has gone", "site", m.ID, "cause", session.Cause())
	}
}

func (h *Hub) noteRefusal(socket net.Conn, cause error) {
	const mostKept = 1 << 10
	host, _, _ := net.SplitHostPort(socket.RemoteAddr().String())
	h.mu.Lock()
	if len(h.refused) == mostKept {
		clear(h.refused)
	}
	said := h.refused[host+cause.Error()]
	h.refused[host+cause.Error()] = true
	h.mu.Unlock()
	if !said && h.ctx.Err() == nil {
		h.warnings.Warn("refused a site", "caller", host, "cause", cause)
	}
}

func (h *Hub) greet(ctx context.Context, session *link.Session, certified string) (*member, error) {
	switch host, _, _ := net.SplitHostPort(session.Peer()); {
	case certified != "":
	case h.config.TLS != nil:
		return nil, errors.New("this coordinator takes only sites with a certificate; give the site --tls DIR")
	case !h.config.Insecure && !link.IsLoopback(host):
		return nil, errors.New("a site on another machine needs --tls at both ends, or else --insecure")
	}
	var encoded []byte
	_, err := session.Call(h.limits, func(conn thrift.TClient) (err error) {
		encoded, err = sitecalls.NewSiteServiceClient(conn).Describe(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the site does not describe itself: %w", err)
	}
	d, err := link.Decode[link.Description](encoded)
	if err != nil {
		return nil, errors.New("the site's description is malformed")
	}
	for _, t := range d.Tables {
		err = cmp.Or(err, params.CheckName(t.Name))
	}
	switch err = cmp.Or(params.CheckName(d.ID), err); {
	case err != nil:
		return nil, fmt.Errorf("a site's id and the names of its tables %w", err)
	case certified != "" && certified != d.ID:
		return nil, fmt.Errorf("the site calls itself %s, and its certificate is for %.64q", d.ID, certified)
	}
	return &member{Description: *d, session: session, certified: certified != "", since: time.Now()}, nil
}

// admit lets a site take the place of a connection with its id, unless that leads to another process that is alive.
func (h *Hub) admit(ctx context.Context, m *member) error {
	const patience = 3 * time.Second
	h.mu.Lock()
	before := h.members[m.ID]
	h.mu.Unlock()
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	taken := fmt.Errorf("another site with the id %s is connected; give each its own --id", m.ID)
	if before != nil && before.Instance != m.Instance && before.session.Answers(asking) {
		return taken
	}
	h.mu.Lock()
	if h.members[m.ID] != before {
		h.mu.Unlock()
		return taken
	}
	h.members[m.ID] = m
	h.forgetOldest()
	h.announce()
	left := slices.DeleteFunc(slices.Collect(maps.Keys(h.jobs)), func(j *Job) bool { return !m.offers(j.table) || slices.Contains(j.ids, m.ID) })
	h.mu.Unlock()
	if before != nil {
		before.session.Close()
	}
	h.config.Log.Info("a site has joined", "site", m.ID, "address", m.session.Peer())
	for _, j := range left {
		j.noteOutsider(m.ID)
	}
	return nil
}

// leave reports whether the member was still its id's.
func (h *Hub) leave(m *member) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	m.gone, m.since = true, time.Now()
	h.announce()
	return h.members[m.ID] == m
}

func (h *Hub) announce() {
	close(h.changed)
	h.changed = make(chan struct{})
}

// forgetOldest bounds the sites that are shown as away.
func (h *Hub) forgetOldest() {
	gone := slices.DeleteFunc(slices.Collect(maps.Values(h.members)), func(m *member) bool { return !m.gone })
	if len(gone) > params.MaxSites {
		delete(h.members, slices.MinFunc(gone, func(a, b *member) int { return a.since.Compare(b.since) }).ID)
	}
}

// offering lists the sites that are there with a table, and gives a channel that is closed when that may have changed.
func (h *Hub) offering(table string) (map[string]*member, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	present := maps.Clone(h.members)
	maps.DeleteFunc(present, func(_ string, m *member) bool { return !m.offers(table) })
	return present, h.changed
}

// find is offering for one site. The member is nil if it is away.
func (h *Hub) find(id, table string) (*member, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.members[id]; m != nil && m.offers(table) {
		return m, h.changed
	}
	return nil, h.changed
}

// Status is what is known of a site.
type Status struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	// State is "connected" or "away", and Since is when it became so.
	State   string    `json:"state"`
	Since   time.Time `json:"since"`
	TLS     bool      `json:"tls"`
	Version string    `json:"version"`
	Threads int       `json:"threads"`
	Tables  []Table   `json:"tables"`
}

// A Table is one that a site offers.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// Sites lists those that have connected, by id. A nil hub has none.
func (h *Hub) Sites() []Status {
	sites := []Status{}
	if h == nil {
		return sites
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(h.members)) {
		m := h.members[id]
		s := Status{ID: id, Address: m.session.Peer(), State: "connected", Since: m.since, TLS: m.certified, Version: m.Version, Threads: m.Threads, Tables: []Table{}}
		if m.gone {
			s.State = "away"
		}
		for _, t := range m.Tables {
			s.Tables = append(s.Tables, Table{t.Name, append([]string{}, t.Columns...)})
		}
		sites = append(sites, s)
	}
	return sites
}
