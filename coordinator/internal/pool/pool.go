package pool

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
	"github.com/gaggle/gaggle/internal/base/version"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/ml"
)

// DefaultTaskTimeout bounds a task unless Config says otherwise.
const DefaultTaskTimeout = 10 * time.Minute

var (
	// ErrNoNodes ends an exchange for which no node answers, or none fits.
	ErrNoNodes = sched.ErrNoNodes
	// ErrDiverged ends an exchange in which an answer is non-finite wherever it is computed.
	ErrDiverged = sched.ErrDiverged
	// ErrClosed ends an exchange whose job or pool was closed.
	ErrClosed = errors.New("the job was stopped")
)

// Config holds a pool's settings. The zero value works.
type Config struct {
	// Policy 1 ignores a node's refusal; any other respects it.
	Policy      int
	TaskTimeout time.Duration
	// Workers does the arithmetic of this process.
	Workers *ml.Workers
	Remote  remote.Config
	// Log hears of nodes that fail and come back.
	Log *slog.Logger
}

// A Pool is the nodes of a process and their scheduler. It is safe for concurrent use.
type Pool struct {
	log     *slog.Logger
	self    inProcess
	connect func(nodefile.Entry) client
	epoch   time.Time // the machine's time 0
	running sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	machine  *sched.Machine
	timer    *time.Timer
	armedFor time.Duration // never if the timer is not running
	calls    map[sched.CallID]*call
	jobs     map[sched.JobID]*Job
	lastJob  sched.JobID
	registry
	timeline timeline
	// What the steps so far have left for unlock to do.
	starting []*call
	notes    []note
}

const never time.Duration = 1<<63 - 1

// New starts no goroutine and makes no connection yet.
func New(config Config) *Pool {
	workers := config.Workers
	if workers == nil {
		workers = ml.NewWorkers(0)
	}
	p := &Pool{
		log:     cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		self:    inProcess{workers},
		connect: func(address nodefile.Entry) client { return thriftClient{remote.New(address, config.Remote)} },
		epoch:   time.Now(),
		machine: sched.New(sched.Config{
			Policy:      config.Policy,
			TaskTimeout: cmp.Or(max(config.TaskTimeout, 0), DefaultTaskTimeout),
			Self:        sched.Info{Abilities: thisProcess, Slots: workers.Threads(), Version: version.String(), Kernel: ml.Kernel()},
		}),
		armedFor: never,
		calls:    map[sched.CallID]*call{},
		jobs:     map[sched.JobID]*Job{},
		registry: newRegistry(),
	}
	p.timer = time.AfterFunc(never, p.tick)
	return p
}

// Close ends all jobs, stops their work and closes every connection.
func (p *Pool) Close() {
	p.mu.Lock()
	for _, j := range p.jobs {
		j.end(ErrClosed)
	}
	p.closed = true
	p.timer.Stop()
	for _, c := range p.calls {
		c.cancel()
	}
	for _, n := range p.nodes {
		if n.client != nil {
			n.client.Close()
		}
	}
	p.mu.Unlock()
	p.running.Wait()
}

func (p *Pool) tick() {
	p.mu.Lock()
	p.armedFor = never
	p.step(sched.Tick{})
	p.unlock()
}

// step needs the lock, which must then be released by unlock or handOver.
func (p *Pool) step(event sched.Event) {
	if p.closed {
		return
	}
	now := time.Since(p.epoch)
	for _, action := range p.machine.Step(now, event) {
		p.perform(action, now)
	}
	// Nearly every deadline is withdrawn before it comes. A timer that is early
	// costs one idle tick, which is cheaper than moving it for each task.
	if at, ok := p.machine.Deadline(); ok && at < p.armedFor {
		p.armedFor = at
		p.timer.Reset(at - now)
	}
}

// unlock releases the lock and starts the calls that the steps asked for.
func (p *Pool) unlock() {
	if c := p.handOver(); c != nil {
		go p.work(c)
	}
}

// handOver is unlock for a caller that will make one of the calls itself.
func (p *Pool) handOver() (own *call) {
	var few [4]*call
	starting, notes := append(few[:0], p.starting...), p.notes
	clear(p.starting)
	p.starting, p.notes = p.starting[:0], nil
	p.mu.Unlock()

	for _, n := range notes {
		n.write()
	}
	if len(starting) == 0 {
		return nil
	}
	for _, c := range starting[1:] {
		go p.work(c)
	}
	return starting[0]
}
