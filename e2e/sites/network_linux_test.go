package sites

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// sockets counts a process's sockets of all kinds, and those of them that are established TCP connections.
func sockets(t *testing.T, p *gaggletest.Process) (all, connected int) {
	t.Helper()
	const stateField, inodeField, established = 3, 9, "01"
	folder := "/proc/" + strconv.Itoa(p.Pid())
	descriptors, err := filepath.Glob(folder + "/fd/*")
	require.NoError(t, err)
	table, err := os.ReadFile(folder + "/net/tcp")
	require.NoError(t, err)
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor) // One that has been closed since is no socket.
		if !strings.HasPrefix(target, "socket:") {
			continue
		}
		all++
		if slices.ContainsFunc(strings.Split(string(table), "\n"), func(line string) bool {
			fields := strings.Fields(line)
			return len(fields) > inodeField && target == "socket:["+fields[inodeField]+"]" && fields[stateField] == established
		}) {
			connected++
		}
	}
	return all, connected
}

func TestASiteOpensNoPort(t *testing.T) {
	s := newStudy(t)
	north, south := s.twoSites()
	var job rig.Training
	verdict := s.caught(south, trees, func() { job = s.train(trees) })
	// The kernel's list may skip a line while other tests open and close connections.
	await(t, "a site whose one socket is its connection", func() bool {
		all, connected := sockets(t, north.Process)
		require.Equal(t, 1, all)
		return connected == 1
	})
	all, connected := sockets(t, job.Process)
	assert.Greater(t, all, connected, "the coordinator's port is found")
	verdict <- rig.Pass
	job.Result()
}

// A host is a network namespace, which lasts as long as the process that holds it.
type host struct {
	t   *testing.T
	dir string
	pid string
}

const holdNamespace = "echo ready; exec sleep infinity"

// newHead makes a host with no way to this machine's network. The test is root there, and nowhere else.
func newHead(t *testing.T, dir string) host {
	t.Helper()
	gaggletest.Program(t, "nsenter")
	if exec.Command(gaggletest.Program(t, "unshare"), "-Urn", gaggletest.Program(t, "nft"), "add", "table", "inet", "probe").Run() != nil {
		gaggletest.Lacking(t, "network namespaces with nftables")
	}
	holder := gaggletest.Start(t, dir, "unshare", "-Urn", "sh", "-c", holdNamespace)
	holder.Await("ready")
	head := host{t, dir, strconv.Itoa(holder.Pid())}
	head.run("ip", "link set lo up")
	return head
}

func (h host) start(program string, args ...string) *gaggletest.Process {
	h.t.Helper()
	return gaggletest.Start(h.t, h.dir, "nsenter", append([]string{"--target", h.pid, "--user", "--net", "--preserve-credentials", program}, args...)...)
}

func (h host) gaggle(args ...string) *gaggletest.Process {
	h.t.Helper()
	return h.start(gaggletest.Binary(h.t), args...)
}

func (h host) run(program, args string) string {
	h.t.Helper()
	p := h.start(gaggletest.Program(h.t, program), strings.Fields(args)...)
	require.Zero(h.t, p.Wait(), p.Output())
	return p.Output()
}

// neighbour makes a host at 10.0.n.2, for which this one is 10.0.n.1.
func (h host) neighbour(n int) host {
	h.t.Helper()
	holder := h.start("unshare", "--net", "sh", "-c", holdNamespace)
	holder.Await("ready")
	other := host{h.t, h.dir, strconv.Itoa(holder.Pid())}
	device := fmt.Sprintf("line%d", n)
	h.run("ip", fmt.Sprintf("link add %s type veth peer name %[1]s netns %s", device, other.pid))
	for i, end := range []host{h, other} {
		end.run("ip", fmt.Sprintf("address add 10.0.%d.%d/24 dev %s", n, i+1, device))
		end.run("ip", "link set "+device+" up")
	}
	return other
}

// dropInbound lets in only what answers the host's own connections, and counts the others.
func (h host) dropInbound() {
	h.run("nft", `add table ip wall ;
		add chain ip wall input { type filter hook input priority 0 ; policy drop ; } ;
		add rule ip wall input tcp flags & (syn|ack) == syn counter drop ;
		add rule ip wall input meta l4proto tcp accept`)
}

func (h host) dropped() bool {
	return regexp.MustCompile(`counter packets [1-9]`).MatchString(h.run("nft", "list table ip wall"))
}

func TestSitesTrainBehindFirewalls(t *testing.T) {
	s := newStudy(t)
	head := newHead(t, s.head.Dir)
	s.certify("north", "south")
	for i, id := range []string{"north", "south"} {
		walled := head.neighbour(i)
		s.head.Write(id+".csv", rig.Patients(uint64(i+1), 200/(i+1)).CSV())

		// A port that is open there can be reached until the wall is up, and not after.
		walled.gaggle("compute", "9091", "0", "--threads", "1").Await("msg=listening")
		knock := func() *gaggletest.Process {
			return head.start("bash", "-c", fmt.Sprintf("exec 3<>/dev/tcp/10.0.%d.2/9091 && echo connected", i))
		}
		knock().Await("connected")
		walled.dropInbound()
		require.False(t, walled.dropped())
		unanswered := knock()
		await(t, "a dropped connection", walled.dropped)
		defer func() { assert.NotContains(t, unanswered.Output(), "connected") }()

		walled.gaggle("site", "patients="+id+".csv", "--join", fmt.Sprintf("10.0.%d.1:9090", i), "--tls", id, "--threads", "1")
	}
	job := head.gaggle(append([]string{"train", "site:patients", "--listen", "9090", "--tls", "head", "--sites", "north,south", "--out", "walled.npz"}, trees...)...)
	require.Zero(t, job.Wait(), job.Output())
	assert.Contains(t, job.Output(), "site: south, address: 10.0.1.2:")

	s.twoSites()
	assert.Equal(t, s.train(trees).Result().Model, s.head.Digest("walled.npz"))
}

func TestBeyondLoopbackBothEndsNeedTLSOrInsecure(t *testing.T) {
	t.Parallel()
	machine := rig.NewMachine(t)
	machine.Write("patients.csv", rig.Patients(1, 50).CSV())
	head := newHead(t, machine.Dir)
	away := head.neighbour(0)
	site := []string{"site", "patients=patients.csv", "--join", "10.0.0.1:9090", "--id", "north"}
	inspect := []string{"inspect", "site:patients", "--sites", "1", "--listen"}
	for _, careless := range []*gaggletest.Process{away.gaggle(site...), head.gaggle(append(inspect, "10.0.0.1:9090")...)} {
		assert.Equal(t, 2, careless.Wait())
		assert.Contains(t, careless.Output(), "give --tls DIR, or else --insecure")
	}

	// A coordinator's Thrift port is open to nodes and clients, so there the hub must refuse.
	coordinator := head.gaggle("coordinator", "9090", "1", "--http", "0", "--state", "state")
	north := away.gaggle(append(site, "--insecure")...)
	north.Await("the coordinator refuses this site.* needs --tls at both ends, or else --insecure")
	coordinator.Kill()
	assert.NotContains(t, coordinator.Output(), "a site has joined")

	onLoopback := head.gaggle(append(inspect, "9090")...)
	onLoopback.Await("listening for sites on 127.0.0.1:9090; sites on other machines need --tls, or else --insecure")
	onLoopback.Kill()

	insecure := head.gaggle(append(inspect, "9090", "--insecure")...)
	require.Zero(t, insecure.Wait(), insecure.Output())
	assert.Contains(t, insecure.Output(), "50 rows, 5 columns")
}
