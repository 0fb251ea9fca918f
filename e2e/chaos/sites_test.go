//go:build chaos && unix

package chaos

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

var siteFaults = flag.Int("site-faults", 28, "how many faults must hit each kind of job on sites")

// A freeze lasts until the other end has given up on the connection, and a stall is over before that.
const (
	siteKill          kind = "site killed"
	siteFreeze        kind = "site frozen"
	siteStall         kind = "site stalled"
	coordinatorFreeze kind = "coordinator frozen"
)

var siteKinds = []kind{siteKill, siteFreeze, siteStall, cut, blackHole, coordinatorKill, coordinatorFreeze}

// A siteFault is drawn before the run, so the seed fixes it whatever the timing.
type siteFault struct {
	kind   kind
	site   int
	marker rig.Marker
	// after is a share of the calls that a job without faults makes to a site.
	after float64
}

// A site offers one table, through a line.
type site struct {
	*gaggletest.Process
	machine rig.Machine
	line    *rig.Line
	id      string
}

func (s *site) start() {
	s.Process = s.machine.Start("site", "patients=patients.csv", "--join", "127.0.0.1:"+s.line.Port, "--id", s.id, "--threads", "1")
}

// A siteJob keeps its checkpoints through any number of starts.
type siteJob struct {
	rig.Training
	t      *testing.T
	head   rig.Machine
	flags  []string
	starts []rig.Training
}

func (j *siteJob) start() {
	j.Training = j.head.Train(j.flags...)
	j.starts = append(j.starts, j.Training)
}

func TestMain(m *testing.M) {
	rig.Overlap()
	m.Run()
}

func TestEveryJobOnSitesGivesTheFaultFreeModel(t *testing.T) {
	for i, flags := range [][]string{
		{"--model", "trees", "--label", "disease", "--rounds", "40", "--ensemble", "2"},
		{"--model", "trees", "--label", "stay", "--rounds", "40", "--ensemble", "1"},
		{"--model", "mlp", "--label", "disease", "--rounds", "40", "--hidden", "16"},
		{"--model", "auto", "--label", "disease", "--rounds", "8"},
		{"--model", "auto", "--label", "stay", "--rounds", "8"},
	} {
		t.Run(flags[1]+" for "+flags[3], func(t *testing.T) {
			t.Parallel()
			runOnSites(t, flags, rand.New(rand.NewPCG(*seed, uint64(i))))
		})
	}
}

// startSites makes unlike ones, so that the mlp shortens its rounds and keeps a correction for each.
func startSites(t *testing.T, port string) (sites []*site) {
	for i, id := range []string{"north", "south", "west"} {
		s, patients := &site{machine: rig.NewMachine(t), line: rig.NewLine(t, port), id: id}, rig.Patients(uint64(i), 600)
		if id == "west" {
			patients = slices.DeleteFunc(patients, func(row []string) bool { return row[len(row)-1] == "no" })
		}
		s.machine.Write("patients.csv", patients.CSV())
		s.start()
		sites = append(sites, s)
	}
	return sites
}

func runOnSites(t *testing.T, flags []string, random *rand.Rand) {
	head, port := rig.NewMachine(t), rig.Port(t)
	sites := startSites(t, port)
	flags = append([]string{"site:patients", "--listen", port, "--sites", "north,south,west", "--threads", "1"}, flags...)
	faultFree, calls := head.Train(flags...).Result(), bytes.Count(slices.Concat(sites[0].line.Sent()...), []byte(rig.Reply))

	waiting := make([]siteFault, *siteFaults)
	for i := range waiting {
		waiting[i] = siteFault{siteKinds[i%len(siteKinds)], random.IntN(len(sites)), []rig.Marker{rig.Call, rig.Reply}[random.IntN(2)], random.Float64() / 3}
	}
	random.Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })

	hits, logged, jobs := map[kind]int{}, map[string]int{}, 0
	for ; len(waiting) > 0; jobs++ {
		require.Less(t, jobs, 10+*siteFaults, "the faults do not hit")
		j := &siteJob{t: t, head: head, flags: append(slices.Clip(flags), "--checkpoint", fmt.Sprintf("saved-%d", jobs))}
		j.start()
		for len(waiting) > 0 && j.inflict(sites[waiting[0].site], waiting[0], calls) {
			hits[waiting[0].kind]++
			waiting = waiting[1:]
		}
		rig.RequireSameModel(t, faultFree, j.Result())
		for _, start := range j.starts {
			logged["away"] += start.Count("is away")
			logged["resumed"] += start.Count("resuming from")
		}
	}
	t.Logf("%d faults hit %d jobs of %d calls to each site: %v; coordinators waited for a site %d times and resumed %d times",
		*siteFaults, jobs, calls, hits, logged["away"], logged["resumed"])
}

// inflict returns false if the job ends before the fault can hit it.
func (j *siteJob) inflict(s *site, f siteFault, calls int) bool {
	sprung := s.line.Trap(f.marker, int(f.after*float64(calls)))
	select {
	case verdict := <-sprung:
		j.strike(s, f, verdict)
		return true
	case <-j.Exited():
		if !s.line.Disarm() {
			<-sprung <- rig.Pass
		}
	case <-time.After(gaggletest.Patience):
		j.t.Fatalf("the job hangs:\n%s", j.Output())
	}
	return false
}

// strike is given a message that is held back, and returns when the fault has been mended.
func (j *siteJob) strike(s *site, f siteFault, verdict chan<- rig.Verdict) {
	// The job cannot end while it lacks the message, so a freeze keeps holding it.
	freeze := func(frozen, watcher *gaggletest.Process, givingUp string) {
		before := watcher.Count(givingUp)
		frozen.Signal(syscall.SIGSTOP)
		watcher.AwaitCount(givingUp, before+1)
		frozen.Signal(syscall.SIGCONT)
	}
	switch f.kind {
	case cut:
		verdict <- rig.Cut
		return
	case blackHole:
		verdict <- rig.Swallow
		return
	case siteKill:
		s.Kill()
		s.start()
	case siteFreeze:
		freeze(s.Process, j.Process, "site "+s.id+" is away")
	case siteStall:
		s.Signal(syscall.SIGSTOP)
		<-time.After(time.Duration(f.after * float64(6*time.Second))) // The length of the fault.
		s.Signal(syscall.SIGCONT)
	case coordinatorFreeze:
		freeze(j.Process, s.Process, "the coordinator has gone")
	case coordinatorKill:
		j.Kill()
		j.start()
	}
	verdict <- rig.Pass
}
