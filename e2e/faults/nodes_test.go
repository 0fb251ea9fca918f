//go:build unix

package faults

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
)

func TestAKilledNodesShardGoesElsewhereAndItsSuccessorIsUsed(t *testing.T) {
	s := newSite(t)
	victim := s.pacedNode(rig.Port(t))
	s.List(victim, s.pacedNode("0"))
	job := s.trainOnNodes()
	victim.Await(rig.Trained)
	victim.Kill()
	job.Await("node is down .*" + victim.Address())
	awaitMoreRounds(job)

	successor := s.Node(victim.Port, "0")
	s.requireFaultFree(job)
	successor.Await(rig.Trained)
	require.Equal(t, 1, job.Count("node is back"))
}

func TestAFrozenNodeIsOvertakenAndUsedAgainWhenItThaws(t *testing.T) {
	s := newSite(t)
	victim := s.pacedNode("0")
	s.List(victim, s.pacedNode("0"))
	job := s.trainOnNodes()
	victim.Await(rig.Trained)
	victim.Signal(syscall.SIGSTOP)
	awaitMoreRounds(job)

	before := victim.Count(rig.Trained)
	victim.Signal(syscall.SIGCONT)
	s.requireFaultFree(job)
	victim.AwaitCount(rig.Trained, before+2)
}

func TestNodesThatAreFrozenOrDownAtTheStartJoinLater(t *testing.T) {
	s := newSite(t)
	frozen, latePort := s.Node("0", "0"), rig.Port(t)
	frozen.Signal(syscall.SIGSTOP)
	s.ListPorts(frozen.Port, latePort, s.pacedNode("0").Port)
	job := s.trainOnNodes()
	job.AwaitRound(1)

	frozen.Signal(syscall.SIGCONT)
	late := s.Node(latePort, "0")
	s.requireFaultFree(job)
	frozen.Await(rig.Trained)
	late.Await(rig.Trained)
}

func TestANodeThatIsToldToStopCostsNothingButItsThreads(t *testing.T) {
	s := newSite(t)
	interrupted, terminated := s.pacedNode(rig.Port(t)), s.pacedNode(rig.Port(t))
	s.List(interrupted, terminated, s.pacedNode("0", "--threads", "4"))
	job := s.trainOnNodes()
	job.AwaitRound(1)
	interrupted.Signal(syscall.SIGINT)
	terminated.Signal(syscall.SIGTERM)
	require.Zero(t, interrupted.Wait())
	require.Zero(t, terminated.Wait())
	s.requireFaultFree(job)
}

// The Python coordinator runs an extra round after two outages, and gives up after a third try that works.
func TestOutagesAddNoRoundAndTheLastTryCounts(t *testing.T) {
	s := newSite(t)
	node := s.pacedNode(rig.Port(t))
	s.List(node)
	job := s.trainOnNodes()
	job.AwaitRound(1)
	node.Kill()
	job.Await("try 1 of 3")
	node = s.pacedNode(node.Port)
	awaitMoreRounds(job)

	node.Kill()
	seen := job.Count("try 2 of 3")
	job.AwaitCount("try 2 of 3", seen+1)
	// However long the node takes to start, it must be there for the last try.
	job.Signal(syscall.SIGSTOP)
	s.Node(node.Port, "0")
	job.Signal(syscall.SIGCONT)
	require.Len(t, s.requireFaultFree(job).Errors, rounds+1)
}

func TestWithNoNodeReachableTheJobNamesEachOne(t *testing.T) {
	s := newSite(t)
	closed, notANode := rig.Port(t), s.Coordinator("0", "1")
	s.ListPorts(closed, notANode.Port)
	job := s.trainOnNodes()
	s.requireFailure(job.Process, fmt.Sprintf("no node is available .*:%s: .*refused.*:%s: it answers as a coordinator", closed, notANode.Port))
	require.Equal(t, 3, job.Count("no node can take the work"))
	require.NoFileExists(t, s.Path("model.npz"))
}

func TestTheOnlyNodeFreezes(t *testing.T) {
	s := newSite(t)
	node := s.pacedNode("0")
	s.List(node)
	job := s.trainOnNodes()
	job.AwaitRound(1)
	node.Signal(syscall.SIGSTOP)
	s.requireFailure(job.Process, node.Address()+": .*frozen")
}

func TestTheOnlyNodeDiesBetweenInitAndTrain(t *testing.T) {
	s := newSite(t)
	node, coordinator := s.Node(rig.Port(t), "0"), s.Coordinator("0", "1")
	s.List(node)
	c := s.call(coordinator)
	require.True(t, c.init("nodes.txt"))
	node.Kill()
	require.Equal(t, -1.0, c.train("small"))
	coordinator.Await(`job failed.*no node is available .*` + node.Address())

	s.Node(node.Port, "0")
	require.Equal(t, s.train().Result().ValidationError, c.train("small"), "the init still holds")
}

func TestNodesThatAlwaysRefuseGetTheShardsAnyway(t *testing.T) {
	s := newSite(t)
	s.List(s.Node("0", "1", "--load-delay", "1ms"), s.Node("0", "1", "--load-delay", "1ms"))
	job := s.trainOnNodes("--policy", "2")
	s.requireFaultFree(job)
	require.Equal(t, 1, job.Count("handed out anyway"))
}

func TestATaskThatNeverEndsIsBoundedByTheTimeout(t *testing.T) {
	s := newSite(t)
	s.List(s.Node("0", "1", "--load-delay", "1h"))
	s.requireFailure(s.trainOnNodes("--task-timeout", "200ms").Process, "no result within the task timeout of 200ms")
}
