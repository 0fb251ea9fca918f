//go:build chaos && unix

package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

var (
	seed   = flag.Uint64("seed", 1, "chooses the faults, their order and their sizes")
	faults = flag.Int("faults", 200, "how many faults must hit")
)

type kind string

const (
	latency         kind = "latency"
	slicing         kind = "slicing"
	cut             kind = "cut in mid-message"
	reset           kind = "reset"
	blackHole       kind = "black hole"
	nodeKill        kind = "node killed"
	nodeFreeze      kind = "node frozen"
	coordinatorKill kind = "coordinator killed"
)

// A fault is drawn before the run, so the seed fixes it whatever the timing.
type fault struct {
	kind      kind
	direction stream.Direction
	after     int     // messages of the job
	size      float64 // from 0 to 1
	mends     int     // the node that is mended first, if it is broken
}

func plan(kinds []kind) []fault {
	random := rand.New(rand.NewPCG(*seed, 0))
	planned := make([]fault, *faults)
	for i := range planned {
		// More messages pass than a coordinator that has ended can have left on their way.
		f := fault{kinds[i%len(kinds)], stream.Direction(random.IntN(2)), 10 + random.IntN(30), random.Float64(), random.IntN(4)}
		if f.kind == nodeKill || f.kind == nodeFreeze {
			f.direction = stream.Upstream // so the node has not answered yet
		}
		planned[i] = f
	}
	random.Shuffle(len(planned), func(i, j int) { planned[i], planned[j] = planned[j], planned[i] })
	return planned
}

func TestEveryJobGivesTheFaultFreeModel(t *testing.T) {
	kinds := []kind{latency, slicing, cut, reset, blackHole, nodeKill, nodeFreeze, coordinatorKill}
	recipes := []recipe{
		{flags: []string{"letters", "--rounds", "50"}},
		{flags: []string{"letters", "--rounds", "50", "--model", "mlp", "--hidden", "96,96"}},
		{flags: []string{"letters", "--rounds", "50", "--hidden", "33"}, served: true},
		// The trees' many messages would use up all the faults, long before the calibration.
		{flags: []string{"prices.csv", "--label", "price", "--ignore", "shop", "--shards", "3", "--rounds", "50", "--model", "auto"}, calmUntil: "round 3[5-9]/"},
		{flags: []string{"letters", "--rounds", "6", "--model", "trees", "--ensemble", "1", "--depth", "4"}},
		{flags: []string{"prices.csv", "--label", "price", "--shards", "5", "--rounds", "30", "--model", "trees", "--ensemble", "2"}},
	}
	c := newCluster(t)
	var faultFree []string
	for _, r := range recipes {
		faultFree = append(faultFree, c.head.Train(r.flags...).Result().Model)
	}

	waiting, hits := plan(kinds), map[kind]int{}
	var jobs, downs, resumes int
	for ; len(waiting) > 0; jobs++ {
		require.Less(t, jobs, 10+*faults, "the faults do not hit")
		j := &job{
			recipe: recipes[jobs%len(recipes)], t: t, head: c.head,
			policy: strconv.Itoa(1 + jobs%2), checkpoints: fmt.Sprintf("saved-%d", jobs),
		}
		j.start()
		if j.calmUntil != "" {
			j.coordinator.Await(j.calmUntil)
		}
		before := len(waiting)
		for len(waiting) > 0 && c.inflict(j, waiting[0]) {
			hits[waiting[0].kind]++
			waiting = waiting[1:]
		}
		require.Equal(t, faultFree[jobs%len(recipes)], j.model(), "job %d of seed %d", jobs+1, *seed)
		t.Logf("job %d, %v, policy %s: the same model after %d faults", jobs+1, j.flags, j.policy, before-len(waiting))
		downs, resumes = downs+j.logged("node is down"), resumes+j.logged("resuming from")
	}
	for _, k := range kinds {
		t.Logf("%4d %s", hits[k], k)
	}
	t.Logf("%d faults hit %d jobs; coordinators logged %d nodes down and resumed %d times", *faults, jobs, downs, resumes)
}

// inflict returns false if the job ends before the fault can hit it.
func (c *cluster) inflict(j *job, f fault) bool {
	c.nodes[f.mends].mend()
	set := &trap{direction: f.direction, skip: f.after, sprung: make(chan hit)}
	for _, n := range c.nodes {
		// A reset could discard the half of a message that a cut leaves.
		suits := (f.kind != reset || n.abrupt) && (f.kind != cut || !n.abrupt)
		set.nodes = append(set.nodes, suits && !n.killed && !n.frozen)
	}
	c.traps.replace(set)
	select {
	case h := <-set.sprung:
		h.verdict <- c.strike(j, f, h)
		return true
	case <-j.caller.Exited():
		if c.traps.replace(nil) == nil {
			(<-set.sprung).verdict <- verdict{}
		}
	case <-time.After(gaggletest.Patience):
		j.t.Fatalf("the job hangs:\n%s", j.coordinator.Output())
	}
	return false
}

// strike runs while the message is held back.
func (c *cluster) strike(j *job, f fault, h hit) verdict {
	n := c.nodes[h.node]
	between := func(low, high int) int { return low + int(f.size*float64(high-low)) }
	switch f.kind {
	case latency:
		// From 100 ms on, the task is copied, and its answer comes late.
		return verdict{toxic: &toxics.LatencyToxic{Latency: int64(between(20, 400))}}
	case slicing:
		return verdict{toxic: &toxics.SlicerToxic{AverageSize: max(1, h.bytes/between(8, 200)), Delay: 50}}
	case cut:
		return verdict{toxic: &toxics.LimitDataToxic{Bytes: int64(between(1, h.bytes))}, cut: true}
	case reset:
		return verdict{toxic: &toxics.ResetToxic{}, cut: true}
	case blackHole:
		return verdict{toxic: &toxics.TimeoutToxic{}}
	case nodeKill:
		c.partner(h.node).mend()
		n.process.Kill()
		n.killed = true
	case nodeFreeze:
		c.partner(h.node).mend()
		n.process.Signal(syscall.SIGSTOP)
		n.frozen = true
	case coordinatorKill:
		j.kill()
		j.start()
	}
	return verdict{}
}
