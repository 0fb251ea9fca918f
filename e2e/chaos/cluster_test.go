//go:build chaos && unix

package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// A node is a Go node that has no files, behind its proxy.
type node struct {
	machine        rig.Machine
	port, load     string
	abrupt         bool
	process        *gaggletest.Process
	killed, frozen bool
}

func (n *node) start() {
	n.process = n.machine.Node(n.port, n.load, "--load-delay", "2ms", "--threads", "2")
}

func (n *node) mend() {
	if n.killed {
		n.start()
	} else if n.frozen {
		n.process.Signal(syscall.SIGCONT)
	}
	n.killed, n.frozen = false, false
}

// A cluster has two pairs of nodes, one of them behind abrupt proxies. One node of
// each pair is always in order, so that every job can end and every fault can hit.
type cluster struct {
	head  rig.Machine
	nodes []*node
	traps trapHolder
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{head: rig.NewMachine(t).WithLetters()}
	c.head.Write("prices.csv", prices())
	var proxies []string
	for i, load := range []string{"0", "0.2", "0", "0.2"} {
		n := &node{machine: rig.NewMachine(t), port: rig.Port(t), load: load, abrupt: i >= 2}
		n.start()
		c.nodes, proxies = append(c.nodes, n), append(proxies, rig.Port(t))
		startProxy(t, &c.traps, i, proxies[i], n.port, n.abrupt)
	}
	c.head.ListPorts(proxies...)
	return c
}

// prices is a table with a numeric label, a category and missing cells.
func prices() string {
	random, table := rand.New(rand.NewPCG(1, 2)), []byte("age,shop,weight,price\n")
	for range 4000 {
		age, shop, weight := 10*random.Float64(), random.IntN(20), []string{"", "1", "2.5"}[random.IntN(3)]
		table = fmt.Appendf(table, "%.2f,%c,%s,%.3f\n", age, 'a'+shop, weight, age*float64(shop%3+len(weight))+random.NormFloat64())
	}
	return string(table)
}

func (c *cluster) partner(node int) *node { return c.nodes[node^1] }

// A recipe is a kind of job.
type recipe struct {
	flags []string
	// served jobs run on a `gaggle coordinator`; the others in `gaggle train`.
	served bool
	// calmUntil, if set, is a line of the log before which no fault hits.
	calmUntil string
}

// A job keeps its checkpoints through any number of starts.
type job struct {
	recipe
	t                   *testing.T
	head                rig.Machine
	policy, checkpoints string

	coordinator *gaggletest.Process
	training    rig.Training
	// caller is the process that ends with the job.
	caller *gaggletest.Process
	starts []*gaggletest.Process
}

func (j *job) start() {
	// Black holes may swallow every copy of a shard, and only the timeout ends that.
	own := []string{"--checkpoint", j.checkpoints, "--task-timeout", "5s"}
	onNodes := slices.Concat(j.flags, []string{"--nodes", "nodes.txt"})
	if j.served {
		j.coordinator = j.head.Coordinator("0", j.policy, append(own, "--out", "models")...)
		j.caller = j.head.Start(slices.Concat([]string{"train", "--coordinator", j.coordinator.Address()}, onNodes)...)
	} else {
		j.training = j.head.Train(slices.Concat(onNodes, own, []string{"--policy", j.policy})...)
		j.coordinator, j.caller = j.training.Process, j.training.Process
	}
	j.starts = append(j.starts, j.coordinator)
}

func (j *job) kill() {
	j.coordinator.Kill()
	j.caller.Wait()
}

// model waits for the job, and returns a digest of the file that it saved.
func (j *job) model() string {
	if !j.served {
		return j.training.Result().Model
	}
	defer j.coordinator.Kill()
	require.Zero(j.t, j.caller.Wait(), j.coordinator.Output())
	return j.head.Digest(j.coordinator.Await(`model saved.* file=(\S+)\n`)[1])
}

// logged counts a text in the logs of all the job's coordinators.
func (j *job) logged(text string) (count int) {
	for _, coordinator := range j.starts {
		count += coordinator.Count(text)
	}
	return count
}
