package faults

import (
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// awaitArithmetic waits until a node has used more processor time than its start takes.
func awaitArithmetic(t *testing.T, node *gaggletest.Process) {
	const userTimeField, ticks = 11, 10
	require.Eventually(t, func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", node.Pid()))
		_, afterName, _ := strings.Cut(string(stat), ") ")
		fields := strings.Fields(afterName)
		if len(fields) <= userTimeField {
			return false
		}
		used, _ := strconv.Atoi(fields[userTimeField])
		return used >= ticks
	}, gaggletest.Patience, 10*time.Millisecond)
}

// The node has one thread, so the next job ends only if the endless task has stopped.
func TestAVanishedCallerStopsANodesArithmetic(t *testing.T) {
	t.Parallel()
	// On the rows below, this eta makes the loss swing between two values, so the task never stops early.
	endless := []string{"--epochs", "2000000000", "--eta", "0.018", "--classes", "2", "--hidden", "1"}
	swinging := strings.Repeat("0,0,0,0,0,0,0\n0,0,0,0,0,0,0\n0,0,0,0,0,0,1\n", 100)
	for _, caller := range []string{"train", "client", "coordinator"} {
		t.Run(caller, func(t *testing.T) {
			s := newSite(t)
			node, coordinator := s.Node("0", "0"), s.Coordinator("0", "1")
			s.List(node)
			s.Write("small/train_letters1.txt", swinging)
			var victim *gaggletest.Process
			switch caller {
			case "train":
				victim = s.trainOnNodes(endless...).Process
			case "client":
				victim = s.client(coordinator, endless...)
			case "coordinator":
				victim = coordinator
				s.client(coordinator, endless...)
			}
			awaitArithmetic(t, node)
			require.Less(t, node.Count(rig.Trained), shards, "round 1 cannot end")
			victim.Kill()
			s.requireFaultFree(s.trainOnNodes())
		})
	}
}

func connect(t *testing.T, server *gaggletest.Process, message []byte) net.Conn {
	conn, err := net.Dial("tcp", server.Address())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(gaggletest.Patience)))
	_, err = conn.Write(message)
	require.NoError(t, err)
	return conn
}

func requireHangUp(t *testing.T, conn net.Conn) {
	_, err := io.Copy(io.Discard, conn)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestTheCoordinatorTrainsOnThroughHostileBytesAndIdleCrowds(t *testing.T) {
	s := newSite(t)
	s.List(s.pacedNode("0", "--threads", "4"))
	coordinator := s.Coordinator("0", "1", "--message-timeout", "2s")
	during := s.client(coordinator)
	coordinator.Await("round=1 ")

	for _, bad := range gaggletest.BadMessages() {
		logged := coordinator.Count(bad.Cause)
		requireHangUp(t, connect(t, coordinator, bad.Bytes))
		coordinator.AwaitCount(bad.Cause, logged+1)
	}
	halfAMessage := connect(t, coordinator, gaggletest.RawCall("init_coordinator").Field(thrift.STRING, 1).I32(30<<20))
	connect(t, coordinator, gaggletest.RawCall("train").Stop())
	coordinator.Await("an argument of train is missing")
	for range 2000 {
		connect(t, coordinator, nil)
	}
	requireHangUp(t, halfAMessage)

	want := s.train().Result().ValidationError
	require.Equal(t, want, rig.Answer(t, s.client(coordinator, "--nodes", s.quickNodes())))
	require.Equal(t, want, rig.Answer(t, during))

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", coordinator.Pid()))
	require.NoError(t, err)
	if peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); peak != nil {
		kibibytes, err := strconv.Atoi(string(peak[1]))
		require.NoError(t, err)
		require.Less(t, kibibytes<<10, 200_000_000)
	}
}

// quickNodes starts a node without load, and returns a nodes file that names it.
func (s site) quickNodes() string {
	s.Write("quick.txt", s.Node("0", "0").Address())
	return "quick.txt"
}

func TestTheCoordinatorOutlastsRunningOutOfDescriptors(t *testing.T) {
	s := newSite(t)
	coordinator := s.Coordinator("0", "1")
	require.NoError(t, unix.Prlimit(coordinator.Pid(), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 40, Max: 40}, nil))
	var crowd []net.Conn
	for range 100 {
		crowd = append(crowd, connect(t, coordinator, nil))
	}
	coordinator.Await("too many open files")
	for _, conn := range crowd {
		require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	}
	for _, conn := range crowd {
		requireHangUp(t, conn)
	}
	require.Equal(t, s.train().Result().ValidationError, rig.Answer(t, s.client(coordinator, "--nodes", s.quickNodes())))
}

func TestTheCoordinatorReadsNoFIFOOrDevice(t *testing.T) {
	s := newSite(t)
	require.NoError(t, syscall.Mkfifo(s.Path("fifo"), 0o600))
	want, coordinator := s.train().Result().ValidationError, s.Coordinator("0", "1")
	c, nodes := s.call(coordinator), s.quickNodes()
	for _, endless := range []string{s.Path("fifo"), "/dev/zero"} {
		require.False(t, c.init(endless))
		require.True(t, c.init(nodes))
		require.Equal(t, -1.0, c.train(endless))

		require.NoError(t, os.Symlink(endless, s.Path("small/train_more.txt")))
		require.Equal(t, -1.0, c.train("small"))
		require.NoError(t, os.Remove(s.Path("small/train_more.txt")))
	}
	coordinator.Await(`(?s)job failed[^\n]*train_more.*job failed[^\n]*train_more`)
	require.Equal(t, want, c.train("small"))
}
