package coordinator_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/dev/nodetest"
	"github.com/gaggle/gaggle/model"
)

type served struct {
	t       *testing.T
	address string
	logged  *journal
	stop    func()
	cluster *coordinator.Coordinator
}

func serve(t *testing.T, service coordinator.Service) *served {
	server, err := wire.Listen(loopback())
	require.NoError(t, err)
	s := &served{t: t, address: server.Addr().String()}
	s.cluster, s.logged = newCoordinator(t, coordinator.Config{Policy: 2})
	service.Coordinator = s.cluster
	s.stop = background(t, func(ctx context.Context) error { return service.Serve(ctx, server) })
	return s
}

type caller struct {
	*gaggle.GoCoordinatorClient
	t    *testing.T
	conn *wire.Conn
}

func (s *served) connect() caller {
	conn, err := wire.Dialer{}.Dial(s.t.Context(), s.address, false)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	return caller{gaggle.NewGoCoordinatorClient(conn), s.t, conn}
}

func (c caller) init(path string) bool {
	accepted, err := c.InitCoordinator(c.t.Context(), path)
	require.NoError(c.t, err)
	return accepted
}

func (c caller) train(dir string, rounds, epochs int32) float64 {
	rate, err := c.Train(c.t.Context(), dir, rounds, epochs, 5, 26, 0.001)
	require.NoError(c.t, err)
	return rate
}

func nodesFile(t *testing.T, nodes ...dataset.Node) string {
	var text strings.Builder
	for _, node := range nodes {
		fmt.Fprintf(&text, "%s,%d\n", node.Host, node.Port)
	}
	return write(t, filepath.Join(t.TempDir(), "nodes.txt"), text.String())
}

type message struct{ Service, Call, Reply string }

func TestRepliesMatchPythonsByteForByte(t *testing.T) {
	conn, err := net.Dial("tcp", serve(t, coordinator.Service{}).address)
	require.NoError(t, err)
	defer conn.Close()
	checked := 0
	for _, m := range readVectors[[]message](t, "messages.json") {
		if m.Service != "coordinator" {
			continue
		}
		_, err := io.Copy(conn, hex.NewDecoder(strings.NewReader(m.Call)))
		require.NoError(t, err)
		reply := make([]byte, len(m.Reply)/2)
		_, err = io.ReadFull(conn, reply)
		require.NoError(t, err)
		require.Equal(t, m.Reply, hex.EncodeToString(reply))
		checked++
	}
	require.Equal(t, 2, checked)
}

func TestInitBehavesAsPythonsDoes(t *testing.T) {
	dir, node, s := smallFolder(t, 2), startNode(t), serve(t, coordinator.Service{})
	local, _ := trainLocally(t, coordinator.Job{Params: small(t, dir)})
	want, good := local.ValidationError(), nodesFile(t, node, node)

	first := s.connect()
	require.Equal(t, -1.0, first.train(dir, 6, 3), "before init")
	require.True(t, first.init(nodesFile(t)))
	require.Equal(t, -1.0, first.train(dir, 6, 3), "with an empty file")
	require.True(t, first.init(good))
	require.Equal(t, want, first.train(dir, 6, 3))
	require.False(t, first.init("missing.txt"))
	require.Equal(t, -1.0, first.train(dir, 6, 3), "a failed init cancels the one before")

	require.True(t, first.init(good))
	require.NoError(t, first.conn.Close())
	second := s.connect()
	require.Equal(t, want, second.train(dir, 6, 3), "an init outlasts its connection")

	require.True(t, second.init(good))
	require.False(t, s.connect().init("missing.txt"))
	require.Equal(t, want, second.train(dir, 6, 3), "an init belongs to its connection")
	require.Equal(t, -1.0, s.connect().train(dir, 6, 3), "one that made none uses the latest")

	for _, none := range [][2]int32{{0, 3}, {-4, 3}, {math.MaxInt32, 0}, {6, -1}} {
		require.Equal(t, local.Errors[0], second.train(dir, none[0], none[1]))
	}
}

func TestPythonNodesGetThePathAsTheClientSpelledIt(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS("data [1]", os.DirFS(smallFolder(t, 1))))
	node := nodetest.Start(t, nodetest.Config{Serial: true})
	c := serve(t, coordinator.Service{}).connect()
	require.True(t, c.init(nodesFile(t, node.Entry())))
	require.Positive(t, c.train("./data [1]/", 1, 1))
	require.Equal(t, "./data [1]//train_letters1.txt", node.Trains()[0].Path)
}

func TestAnImpossibleJobIsRefusedWithALoggedCause(t *testing.T) {
	dir, s := smallFolder(t, 1), serve(t, coordinator.Service{})
	c := s.connect()
	require.True(t, c.init(nodesFile(t, startNode(t))))
	for _, test := range []struct {
		dir   string
		h, k  int32
		eta   float64
		cause string
	}{
		{dir, 0, 3, 0.1, "not 0"},
		{dir, 3, -2, 0.1, "not -2"},
		{dir, 2e9, 2e9, 0.1, "raise --max-weights"},
		{dir, 100_000, 1, 0.1, "a layer has 100000 units"},
		{strings.Repeat("a", 1<<20), 3, 3, 0.1, "the path has 1048576 bytes"},
		{dir, 3, 3, math.NaN(), "eta is NaN"},
		{dir, 3, 3, 1e200, "diverged"},
		{"", 3, 3, 0.1, "folder of shards"},
		{shardPath(dir, 1), 3, 3, 0.1, "is not a folder"},
	} {
		rate, err := c.Train(t.Context(), test.dir, 3, 3, test.h, test.k, test.eta)
		require.NoError(t, err)
		require.Equal(t, -1.0, rate)
		require.Contains(t, s.logged.String(), test.cause)
	}
	require.Positive(t, c.train(dir, 2, 2), "a failed job leaves nothing behind")
	require.False(t, c.init(strings.Repeat("a", 1<<20)))
	require.Less(t, len(s.logged.String()), 1<<20, "no caller's path fills the log")
}

func TestLargeJobsTakeTurns(t *testing.T) {
	dir, s := smallFolder(t, 1), serve(t, coordinator.Service{})
	node := nodetest.Start(t, nodetest.Config{})
	node.Freeze()
	require.True(t, s.connect().init(nodesFile(t, node.Entry())))
	answers := make(chan float64)
	for range 3 {
		c := s.connect()
		go func() {
			rate, _ := c.Train(t.Context(), dir, 1, 1, 4000, 3, 1e-6)
			answers <- rate
		}()
	}
	require.Eventually(t, func() bool { return strings.Contains(s.logged.String(), "job waits") }, time.Minute, 10*time.Millisecond)
	node.Thaw()
	for range 3 {
		require.Positive(t, <-answers)
	}
	require.Equal(t, 1, strings.Count(s.logged.String(), "job waits"))
}

func TestAJobEndsWithItsCallerOrItsServer(t *testing.T) {
	dir, started, ended := smallFolder(t, 1), make(chan struct{}), make(chan error)
	var s *served
	s = serve(t, coordinator.Service{Run: func(ctx context.Context, job coordinator.Job) (*coordinator.Result, error) {
		started <- struct{}{}
		result, err := s.cluster.Train(ctx, job)
		ended <- err
		return result, err
	}})
	require.True(t, s.connect().init(nodesFile(t, startNode(t))))
	answers := make(chan float64, 2)
	begin := func() caller {
		c := s.connect()
		go func() {
			rate, _ := c.Train(t.Context(), dir, math.MaxInt32, 3, 5, 3, 1e-6)
			answers <- rate
		}()
		<-started
		return c
	}

	begin().conn.Close()
	require.ErrorIs(t, <-ended, context.Canceled)
	<-answers

	begin()
	go s.stop()
	require.ErrorIs(t, <-ended, context.Canceled)
	require.Equal(t, -1.0, <-answers)
	require.Contains(t, s.logged.String(), "the coordinator is stopping")
}

func TestEveryJobsModelCanBeKept(t *testing.T) {
	dir, models := smallFolder(t, 1), t.TempDir()
	c := serve(t, coordinator.Service{Models: models}).connect()
	require.True(t, c.init(nodesFile(t, startNode(t))))
	c.train(dir, 1, 1)
	c.train(dir, 1, 1)
	saved, err := filepath.Glob(models + "/*.npz")
	require.NoError(t, err)
	require.Len(t, saved, 2)
	kept, err := model.Load(saved[0])
	require.NoError(t, err)
	require.Len(t, kept.Labels(), 26)
}

func TestJoinsNeedToBeEnabledAndWellFormed(t *testing.T) {
	node := startNode(t)
	join := func(c caller, host string, port int) error {
		return c.Join(t.Context(), "a", host, int32(port), false, "")
	}
	var refusal *gaggle.Refused
	require.ErrorAs(t, join(serve(t, coordinator.Service{}).connect(), "", node.Port), &refusal)
	require.Contains(t, refusal.Cause, "--http")

	s := serve(t, coordinator.Service{Joins: true})
	c := s.connect()
	require.ErrorAs(t, join(c, "<script>", node.Port), &refusal)
	require.ErrorAs(t, join(c, strings.Repeat("a", 254), node.Port), &refusal)
	require.ErrorAs(t, join(c, "", 70000), &refusal)
	require.NoError(t, join(c, "", node.Port))
	_, err := s.cluster.Train(t.Context(), coordinator.Job{Params: small(t, smallFolder(t, 1)), Members: true})
	require.NoError(t, err)
	require.Equal(t, node.Address(), s.cluster.Timeline()[0].Node)
}

func TestEditsToAWatchedNodesFileTakeEffect(t *testing.T) {
	c, _ := newCoordinator(t, coordinator.Config{})
	require.Error(t, c.WatchNodes(t.Context(), "missing.txt"))
	path := nodesFile(t)
	require.NoError(t, c.WatchNodes(t.Context(), path))
	require.NoError(t, os.Rename(nodesFile(t, startNode(t)), path))
	_, err := c.Train(t.Context(), coordinator.Job{Params: small(t, smallFolder(t, 1)), Members: true})
	require.NoError(t, err, "the job waits for the node")
}

func FuzzService(f *testing.F) {
	f.Add([]byte("\x80\x01\x00\x01\x00\x00\x00\x08describe\x00\x00\x00\x00\x00"))
	for _, m := range readVectors[[]message](f, "messages.json") {
		call, err := hex.DecodeString(m.Call)
		require.NoError(f, err)
		f.Add(call)
	}
	// An empty root holds no nodes file, so no input can make the coordinator dial out.
	root, err := os.OpenRoot(f.TempDir())
	require.NoError(f, err)
	defer root.Close()
	server, err := wire.Listen(loopback())
	require.NoError(f, err)
	cluster := coordinator.New(coordinator.Config{Files: dataset.Reader{Root: root}})
	f.Cleanup(cluster.Close)
	background(f, func(ctx context.Context) error { return coordinator.Service{Coordinator: cluster}.Serve(ctx, server) })

	f.Fuzz(func(t *testing.T, input []byte) {
		conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(server.Addr()))
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.SetLinger(0))
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, _ = conn.Write(input) // The server may hang up first.
		_ = conn.CloseWrite()
		_, err = io.Copy(io.Discard, conn)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded)

		require.False(t, (&served{t: t, address: server.Addr().String()}).connect().init("missing.txt"))
	})
}
