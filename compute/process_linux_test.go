package compute_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func startProcess(t *testing.T, flags ...string) *gaggletest.Process {
	t.Helper()
	return gaggletest.Serve(t, t.TempDir(), append([]string{"compute", "0", "0", "--bind", "127.0.0.1"}, flags...)...)
}

// requirePeakBelow checks the most memory that the process has had resident.
func requirePeakBelow(t *testing.T, p *gaggletest.Process, megabytes int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	require.NoError(t, err)
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		t.Skip("this kernel does not report peak memory")
	}
	kibibytes, err := strconv.Atoi(string(match[1]))
	require.NoError(t, err)
	peak := kibibytes * 1024 / 1e6
	t.Logf("peak: %d MB", peak)
	require.Less(t, peak, megabytes)
}

func connect(t *testing.T, p *gaggletest.Process) net.Conn {
	t.Helper()
	socket, err := net.Dial("tcp", p.Address())
	require.NoError(t, err)
	t.Cleanup(func() { socket.Close() })
	return socket
}

func TestTheStandardJobsTasksTakeUnder60MB(t *testing.T) {
	p := startProcess(t, "--threads", "2")
	shard := strings.Repeat("2,8,3,5,1,8,13,0,6,6,10,8,0,8,0,8,19\n5,12,3,7,2,10,5,5,4,13,3,9,2,8,4,10,8\n", 750)
	var paths []string
	for range 11 {
		paths = append(paths, writeFile(t, shard))
	}
	for range 25 {
		c := dial(t, p.Address())
		for _, path := range paths {
			require.True(t, c.train(initial(16, 20, 26), path).Success)
		}
		require.NoError(t, c.Close())
	}
	requirePeakBelow(t, p, 60)
	require.Equal(t, 1, strings.Count(p.Output(), "\n"), "no line for a task")
}

func TestHostileCrowdsTakeUnder200MB(t *testing.T) {
	train := gaggletest.RawCall("train")
	v := train.Field(thrift.STRUCT, 1).Field(thrift.LIST, 1)
	rest := gaggletest.Raw{}.Stop().Field(thrift.STRING, 2).Text(writeFile(t, twoFeatures)).
		Field(thrift.DOUBLE, 3).Double(1).Field(thrift.I32, 4).I32(1).Stop()
	const size, emptyRows = 30 << 20, 1_000_000
	for name, crowd := range map[string]struct {
		callers int
		message func() gaggletest.Raw
	}{
		"sizes declared and never sent": {2000, func() gaggletest.Raw { return v.List(thrift.LIST, 1).List(thrift.DOUBLE, size/8) }},
		"small halves":                  {2000, func() gaggletest.Raw { return train.Field(thrift.STRING, 2).I32(size).Bytes(make([]byte, 20<<10)...) }},
		"large halves":                  {40, func() gaggletest.Raw { return train.Field(thrift.STRING, 2).I32(size).Bytes(make([]byte, size-1)...) }},
		"empty rows": {20, func() gaggletest.Raw {
			return v.List(thrift.LIST, emptyRows).Bytes(bytes.Repeat(gaggletest.Raw{}.List(thrift.DOUBLE, 0), emptyRows)...).Bytes(rest...)
		}},
		"large wrong shapes": {8, func() gaggletest.Raw {
			return v.List(thrift.LIST, 1).List(thrift.DOUBLE, size/8).Bytes(make([]byte, size)...).Bytes(rest...)
		}},
		"middling wrong shapes": {30, func() gaggletest.Raw {
			return v.List(thrift.LIST, 1).List(thrift.DOUBLE, size/24).Bytes(make([]byte, size/3)...).Bytes(rest...)
		}},
		"large names": {8, func() gaggletest.Raw {
			return train.Field(thrift.STRING, 2).I32(size).Bytes(make([]byte, size)...).Stop()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p, message := startProcess(t, "--message-timeout", "1s"), crowd.message()
			var callers sync.WaitGroup
			for range crowd.callers {
				socket := connect(t, p)
				callers.Go(func() {
					// Whether it was answered or dropped, the node is done with it.
					_, _ = socket.Write(message)
					_, _ = socket.Read(make([]byte, 1))
				})
			}
			require.True(t, dial(t, p.Address()).train(initial(2, 3, 2), writeFile(t, twoFeatures)).Success)
			callers.Wait()
			dial(t, p.Address()).mustPing()
			p.Await("WARN")
			requirePeakBelow(t, p, 200)
		})
	}
}

func TestTwoThousandIdleConnectionsAreKept(t *testing.T) {
	p := startProcess(t)
	first := connect(t, p)
	for range 1999 {
		connect(t, p)
	}
	dial(t, p.Address()).mustPing()

	ping := gaggletest.Exchanges(t, "compute")[0]
	_, err := first.Write(ping.Call)
	require.NoError(t, err)
	_, err = io.ReadFull(first, make([]byte, len(ping.Reply)))
	require.NoError(t, err)
	requirePeakBelow(t, p, 60)
}

func TestALowDescriptorLimitLeavesRoomForFiles(t *testing.T) {
	p := gaggletest.Start(t, t.TempDir(), "sh", "-c", `ulimit -n 48 && exec "$0" compute 0 0 --bind 127.0.0.1`, gaggletest.Binary(t))
	p.Port = p.Await(`port=(\d+)`)[1]
	for range 200 {
		connect(t, p)
	}
	require.True(t, dial(t, p.Address()).train(initial(2, 3, 2), writeFile(t, twoFeatures)).Success)
}

func TestItOutlastsRunningOutOfDescriptors(t *testing.T) {
	p := startProcess(t)
	require.NoError(t, unix.Prlimit(p.Pid(), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 32, Max: 32}, nil))
	for range 100 {
		connect(t, p)
	}
	dial(t, p.Address()).mustPing()
	p.Await("too many open files")
}

func TestAFIFOOrADeviceIsNotRead(t *testing.T) {
	p, fifo := startProcess(t), filepath.Join(t.TempDir(), "fifo")
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))
	for _, path := range []string{fifo, "/dev/zero"} {
		require.False(t, dial(t, p.Address()).train(initial(2, 3, 2), path).Success)
		p.Await("cause=.*" + regexp.QuoteMeta(path))
	}
}

func TestASignalStopsItCleanly(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		p := startProcess(t)
		dial(t, p.Address()).mustPing()
		p.Signal(signal)
		require.Zero(t, p.Wait())
	}
}

func TestALargeRealModelPassesTheDefaultLimits(t *testing.T) {
	row := strings.Repeat("1,", 784)
	reply := dial(t, startProcess(t).Address()).train(initial(784, 1024, 10), writeFile(t, row+"0\n"+row+"1\n"))
	require.True(t, reply.Success)
	require.Len(t, reply.W, 785)
}
