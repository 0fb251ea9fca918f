package sched

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	// ErrNoNodes ends an exchange for which no node answers, or none fits.
	ErrNoNodes = errors.New("no node is available")
	// ErrDiverged ends an exchange in which a shard's answer is non-finite wherever it is computed.
	ErrDiverged = errors.New("training diverged")
)

// An outage is a time without a node for some shard. Only a finished shard ends
// it, because a node may answer every probe and fail every task.
type outage struct {
	begun   bool
	tries   int
	triedAt time.Duration
}

// checkViable ends the job's exchange if some shard has nowhere left to go.
func (m *Machine) checkViable(j *job) {
	x, p := j.exchange, j.plan
	for p.covered < len(x.shards) && x.shards[p.covered].liveNodes() > 0 {
		p.covered++
	}
	for i := p.covered; i < len(x.shards); i++ {
		if sh := &x.shards[i]; !sh.done && sh.held == 0 && sh.liveNodes() == 0 && (!j.selfStandsIn() || !sh.fits(j.self.group)) {
			m.lacksNodes(j, sh)
			return
		}
	}
	j.warned.waiting = false
	m.warnLeftOut(j)
	for _, sh := range x.nextRetries() {
		if sh.failures != nil && len(sh.attempts) == 0 && sh.exhausted() && (!sh.fitsSelf() || !sh.needsSelf()) {
			m.failsEverywhere(j, sh)
			return
		}
	}
}

// lacksNodes handles a job none of whose live nodes fits a shard.
func (m *Machine) lacksNodes(j *job, sh *shard) {
	t := &j.counts
	// A member that fitted and has left may only be restarting.
	fitted := slices.ContainsFunc(j.groups, func(g *group) bool { return g.served && sh.fits(g) })
	hopeless := t.down == 0 && (!j.waitsForMembers || t.live > 0 && !fitted)
	switch {
	case t.unknown > 0:
	case hopeless && j.members && m.now < rejoinGrace:
		m.arm(&j.recheck, rejoinGrace)
	case hopeless:
		m.giveUp(j, sh.errNoNodes())
	case j.waitsForMembers:
		if !j.warned.waiting {
			j.warned.waiting = true
			m.warn(j, "no node is available: waiting for one to join")
		}
	case m.outOfTries(j):
		m.giveUp(j, sh.errNoNodes())
	}
}

// failsEverywhere handles a shard that has failed on every live node. A node
// that has served the job and is down may only be restarting, so it is waited for.
func (m *Machine) failsEverywhere(j *job, sh *shard) {
	switch {
	case j.counts.unknown > 0 || j.counts.downAfterServing > 0 && !m.outOfTries(j):
	case sh.hasNonFinite():
		m.giveUp(j, sh.errDiverged())
	default:
		m.giveUp(j, fmt.Errorf("%s failed on every live node (%w)", sh.Name, sh.causes()))
	}
}

// outOfTries moves an outage on, and reports whether its last try has failed.
func (m *Machine) outOfTries(j *job) bool {
	o := &j.outage
	switch {
	case !o.begun:
		*o = outage{begun: true, triedAt: m.now}
	case o.tries < outageTries && m.now >= o.triedAt+outagePause:
		o.tries, o.triedAt = o.tries+1, m.now
		m.warn(j, fmt.Sprintf("no node can take the work: try %d of %d", o.tries, outageTries))
		for _, b := range j.bindings {
			if b.node.state == down {
				m.probe(b.node)
			}
		}
	}
	next := o.triedAt + outagePause
	if o.tries == outageTries {
		// Probes of frozen nodes can overlap without end, so only the last try's are awaited.
		if next = o.triedAt + answerTimeout; j.counts.retrying == 0 || m.now >= next {
			return true
		}
	}
	m.arm(&j.recheck, next)
	return false
}

func (sh *shard) errNoNodes() error {
	var list causes
	for _, b := range sh.exchange.job.bindings {
		switch n := b.node; {
		case b.onlyChecks:
		case b.leftOut != nil:
			list = append(list, cause{n.name, b.leftOut})
		case n.state == up:
			list = append(list, cause{n.name, errors.New(sh.unfit(b.group))})
		default:
			list = append(list, cause{n.name, n.cause})
		}
	}
	if len(list) == 0 {
		return fmt.Errorf("%w: the list of nodes is empty", ErrNoNodes)
	}
	if t := &sh.exchange.job.counts; t.down < len(list) {
		return fmt.Errorf("%w for %s (%w)", ErrNoNodes, sh.Name, list)
	}
	return fmt.Errorf("%w (%w)", ErrNoNodes, list)
}

func (sh *shard) errDiverged() error {
	var where []string
	for _, n := range sh.failures.nonFinite {
		where = append(where, n.name)
	}
	err := fmt.Errorf("%w: the delta of %s is not finite on %s", ErrDiverged, sh.Name, nameSome(where))
	if j := sh.exchange.job; j.believed != nil && j.otherRows == nil {
		return fmt.Errorf("%w, after %w", err, j.believed)
	}
	return err
}

func (sh *shard) causes() (list causes) {
	for _, n := range sh.failures.excluded {
		list = append(list, cause{n.name, sh.failures.on[n].cause})
	}
	return list
}

type cause struct {
	node string
	err  error
}

// causes says what went wrong on each node, naming together those with the same words.
type causes []cause

// mostNamed keeps the message for a large cluster readable.
const mostNamed = 16

func (list causes) Error() string {
	var texts []string
	nodes := map[string][]string{}
	for _, c := range list {
		text := c.err.Error()
		if nodes[text] == nil {
			texts = append(texts, text)
		}
		nodes[text] = append(nodes[text], c.node)
	}
	var parts []string
	unnamed := len(list)
	for _, text := range texts[:min(len(texts), mostNamed)] {
		parts = append(parts, nameSome(nodes[text])+": "+text)
		unnamed -= len(nodes[text])
	}
	if unnamed > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", unnamed))
	}
	return strings.Join(parts, "; ")
}

func nameSome(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}
