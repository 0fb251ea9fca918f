package sched_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator/internal/sched"
)

// TestScenarios runs the files in testdata; `go test -rewrite` updates their
// output. A call's round trip takes 0.1 ms. The commands are:
//
//	cluster [policy=2] [timeout=10m] [threads=2] [jitter=0]
//	NAME go[=ABILITIES]|python|local [slots=1] [task=4ms] [move=0] [load=0] [fault=F [on=SHARD]] [own-rows] [dead] [frozen] [member]
//
// starts afresh with these nodes. A task time is for a shard of 1,000 rows.
//
//	run [for=DURATION] [show=(probes,asks,tasks,losses,verdicts,rounds,connections,dead)]
//	start JOB [nodes=(A,B)] [members] [shards=11] [rounds=1] [rows=(N,...)] [cost=1]
//	          [go-only=(SHARD,...|all)] [unreadable=(SHARD,...)] [window=N] [diverges=ROUND] [verify] [sticky]
//	          [other-cost=N], for tasks of another form in every third round
//	          [needs=(ABILITIES,...)], one for each shard or the last for the rest
//	cancel JOB
//	kill|freeze|thaw|join|leave NODE
//	set|restart NODE [what a cluster line takes]
//
// plays its lines, each at=DURATION after the run's start, until every job is
// over. A job's nodes are the whole cluster unless it says otherwise.
//
//	nodes [times]
//
// prints what the scheduler knows of them.
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var s scenario
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s.t = t
			s.out.Reset()
			switch args := s.parse(d.CmdArgs); d.Cmd {
			case "cluster":
				s.cluster(args, d.Input)
			case "run":
				s.play(args, d.Input)
			case "nodes":
				s.printNodes(args.has("times"))
			default:
				t.Fatalf("unknown command %q", d.Cmd)
			}
			return s.out.String()
		})
	})
}

type scenario struct {
	*world
	t   *testing.T
	out strings.Builder
}

type arguments struct {
	t      *testing.T
	values map[string][]string
}

func (s *scenario) parse(list []datadriven.CmdArg) arguments {
	args := arguments{s.t, map[string][]string{}}
	for _, arg := range list {
		args.values[arg.Key] = arg.Vals
	}
	return args
}

func (a arguments) has(key string) bool {
	_, ok := a.values[key]
	return ok
}

func value[T any](a arguments, key string, fallback T, parse func(string) (T, error)) T {
	if len(a.values[key]) == 0 {
		return fallback
	}
	v, err := parse(a.values[key][0])
	require.NoError(a.t, err)
	return v
}

func (a arguments) int(key string, fallback int) int { return value(a, key, fallback, strconv.Atoi) }

func (a arguments) float(key string, fallback float64) float64 {
	return value(a, key, fallback, func(s string) (float64, error) { return strconv.ParseFloat(s, 64) })
}

func (a arguments) duration(key string, fallback time.Duration) time.Duration {
	return value(a, key, fallback, time.ParseDuration)
}

func (a arguments) text(key, fallback string) string {
	return value(a, key, fallback, func(s string) (string, error) { return s, nil })
}

func (s *scenario) cluster(args arguments, input string) {
	s.world = newWorld(sched.Config{
		Policy: args.int("policy", 2), TaskTimeout: args.duration("timeout", 10*time.Minute),
		Self: sched.Info{Slots: args.int("threads", 2)},
	}, 1, func(format string, args ...any) { s.t.Fatalf(format, args...) })
	s.jitter = args.float("jitter", 0)
	for line := range strings.Lines(input) {
		name, list, err := datadriven.ParseLine(strings.TrimSpace(line))
		require.NoError(s.t, err)
		args, n := s.parse(list), s.nodes[0]
		if !args.has("local") {
			require.True(s.t, args.has("go") || args.has("python"), "%q is not a node", line)
			n = &simNode{name: name, slots: 1, task: 4 * time.Millisecond}
			s.nodes = append(s.nodes, n)
		}
		configure(n, args)
		if args.has("member") {
			s.setMember(n, true)
		}
	}
}

func configure(n *simNode, args arguments) {
	if args.has("go") {
		n.kind = sched.Abilities(args.text("go", "go"))
	} else if args.has("python") {
		n.kind, n.slots = python, 1
	}
	n.slots, n.task, n.load = args.int("slots", n.slots), args.duration("task", n.task), args.float("load", n.load)
	n.move = args.duration("move", n.move)
	n.fault, n.faultyOn = fault(args.text("fault", "")), args.text("on", "")
	n.dead, n.frozen, n.ownRows = args.has("dead"), args.has("frozen"), args.has("own-rows")
}

func (s *scenario) named(name string) *simNode {
	i := slices.IndexFunc(s.nodes, func(n *simNode) bool { return n.name == name })
	require.GreaterOrEqual(s.t, i, 0, "no node %s", name)
	return s.nodes[i]
}

func (s *scenario) play(args arguments, input string) {
	began, planned := s.now, 0
	s.log = func(topic, format string, values ...any) {
		if topic == "" || slices.Contains(args.values["show"], topic) {
			fmt.Fprintf(&s.out, "%10v  %s\n", rounded(s.now-began), fmt.Sprintf(format, values...))
		}
	}
	for line := range strings.Lines(input) {
		verb, list, err := datadriven.ParseLine(strings.TrimSpace(line))
		require.NoError(s.t, err)
		planned++
		s.after(s.parse(list).duration("at", 0), func() {
			planned--
			s.act(verb, list[0].Key, s.parse(list))
		})
	}
	if args.has("for") {
		s.run(s.now+args.duration("for", 0), func() bool { return false })
		return
	}
	s.run(s.now+24*time.Hour, func() bool { return planned == 0 && s.allOver() })
	require.True(s.t, s.allOver(), "a job never ends")
}

func (s *scenario) act(verb, name string, args arguments) {
	switch verb {
	case "start":
		j := s.newJob(name, args)
		s.addJob(j)
		s.startJob(j)
	case "cancel":
		s.cancelJob(s.jobs[slices.IndexFunc(s.jobs, func(j *simJob) bool { return j.name == name })])
	case "kill":
		s.kill(s.named(name))
	case "restart":
		s.kill(s.named(name))
		configure(s.named(name), args)
	case "set":
		configure(s.named(name), args)
	case "freeze":
		s.named(name).frozen = true
	case "thaw":
		s.thaw(s.named(name))
	case "join", "leave":
		s.setMember(s.named(name), verb == "join")
	default:
		s.t.Fatalf("unknown verb %q", verb)
	}
}

func (s *scenario) newJob(name string, args arguments) *simJob {
	j := &simJob{
		name: name, verifies: args.has("verify"), sticky: args.has("sticky"), otherCost: args.float("other-cost", 0), members: args.has("members"), rounds: args.int("rounds", 1), cost: args.float("cost", 1),
		window: args.int("window", 0), diverges: args.int("diverges", 0), shards: make([]sched.ShardSpec, args.int("shards", 11)),
	}
	for _, name := range args.values["nodes"] {
		if name != "none" {
			j.nodes = append(j.nodes, s.named(name))
		}
	}
	if !args.has("nodes") && !j.members {
		j.nodes = s.nodes[1:]
	}
	for i := range j.shards {
		shard, unfit := &j.shards[i], map[sched.Abilities]string{}
		*shard = shardSpec(i, usualRows, unfit)
		if rows := args.values["rows"]; i < len(rows) {
			var err error
			shard.Rows, err = strconv.Atoi(rows[i])
			require.NoError(s.t, err)
		}
		if slices.Contains(args.values["go-only"], "all") {
			unfit[python] = "Python nodes train only the classic model"
		} else if slices.Contains(args.values["go-only"], shard.Name) {
			unfit[python] = "Python nodes would misread it"
		}
		if slices.Contains(args.values["unreadable"], shard.Name) {
			unfit[local], shard.Rows = "it cannot be read on this machine", 0
		}
		if needs := args.values["needs"]; len(needs) > 0 {
			needed := sched.Abilities(needs[min(i, len(needs)-1)])
			shard.Unfit = func(a sched.Abilities) string {
				if a == needed {
					return ""
				}
				return "it needs " + string(needed)
			}
		}
	}
	return j
}

func (s *scenario) printNodes(times bool) {
	for _, status := range s.machine.Nodes() {
		fmt.Fprintf(&s.out, "%s: %s, running=%d done=%d refusals=%d failures=%d",
			s.byID[status.Node].name, status.State, status.Running, status.Done, status.Refusals, status.Failures)
		if times {
			fmt.Fprintf(&s.out, " busy=%v rows/s=%.0f", rounded(status.Busy), status.RowsPerSecond)
		}
		if status.Slow {
			s.out.WriteString(" slow")
		}
		if times && status.Lags {
			s.out.WriteString(" lags")
		}
		s.out.WriteString("\n")
	}
}
