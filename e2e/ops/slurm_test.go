//go:build unix

package ops

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// The nodes' names are not host names, as on many clusters. A short-lived
// credential lets a requeued job start again soon.
const slurmConf = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={dir}/munge.socket,cred_expire=10
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/spool-%n
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MessageTimeout=60
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port={port1} CPUs=2
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port={port2} CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
`

// Slurm binds either to all addresses or to that of the host's name, so its
// programs are told that this is localhost.
const localhostSource = `#include <stdio.h>
int gethostname(char *name, size_t size) { snprintf(name, size, "localhost"); return 0; }
`

// newSlurmSite starts munge, a controller and two nodes that know only this test's files.
func newSlurmSite(t *testing.T) *site {
	munged, slurmctld, slurmd := gaggletest.Program(t, "munged"), gaggletest.Program(t, "slurmctld"), gaggletest.Program(t, "slurmd")
	gaggletest.Program(t, "sbatch")
	cc := gaggletest.Program(t, "cc")
	me, err := user.Current()
	require.NoError(t, err)
	dir := socketDir(t)
	require.NoError(t, os.Chmod(dir, 0o755))

	require.NoError(t, os.WriteFile(dir+"/localhost.c", []byte(localhostSource), 0o644))
	succeeded(t, gaggletest.Run(t, dir, cc, "-shared", "-fPIC", "-o", "localhost.so", "localhost.c"))

	ports := []string{quietPort(t), quietPort(t), quietPort(t)}
	conf := strings.NewReplacer("{user}", me.Username, "{dir}", dir, "{port}", ports[0], "{port1}", ports[1], "{port2}", ports[2]).Replace(slurmConf)
	require.NoError(t, os.WriteFile(dir+"/slurm.conf", []byte(conf), 0o644))
	require.NoError(t, os.WriteFile(dir+"/munge.key", []byte(rand.Text()+rand.Text()), 0o600))

	gaggletest.Start(t, dir, munged, "--foreground", "--socket", dir+"/munge.socket", "--key-file", dir+"/munge.key",
		"--pid-file", dir+"/munge.pid", "--seed-file", dir+"/munge.seed").Await("Created .* work thread")
	setting, preload := "SLURM_CONF="+dir+"/slurm.conf", "LD_PRELOAD="+dir+"/localhost.so"
	gaggletest.Start(t, dir, "env", setting, preload, slurmctld, "-D").Await("Running as primary controller")
	for _, node := range []string{"one", "two"} {
		gaggletest.Start(t, dir, "env", setting, preload, slurmd, "-D", "-N", node)
	}
	for _, port := range ports {
		require.Eventually(t, func() bool { return isOpen("127.0.0.1:" + port) }, gaggletest.Patience, 50*time.Millisecond)
		require.False(t, isOpen("127.0.0.2:"+port), "Slurm listens on all addresses")
	}

	s := newSite(t)
	s.env = append(s.env, setting, preload, "GAGGLE_BIND=127.0.0.1")
	t.Cleanup(func() {
		// A job that is left would outlive its daemons.
		const drain = `scancel --partition all; for i in $(seq 600); do [ -n "$(squeue -h)" ] || exit 0; sleep 0.2; done; exit 1`
		assert.NoError(t, exec.Command("env", setting, "sh", "-c", drain).Run())
	})
	return s
}

// submit returns the id of a job with three tasks on two machines, which writes ID.out and ID.err.
func (s *site) submit(args ...string) string {
	s.t.Helper()
	sbatch := []string{"sbatch", "--parsable", "--nodes", "2", "--ntasks", "3", "--output", "%j.out", "--error", "%j.err", s.path("the scripts/slurm.sh")}
	return strings.TrimSpace(s.mustRun(append(sbatch, args...)...))
}

// awaitJob returns the job's state once it matches pattern.
func (s *site) awaitJob(id, pattern string) string {
	s.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(gaggletest.Patience); ; time.Sleep(500 * time.Millisecond) {
		state := strings.TrimSpace(s.mustRun("squeue", "--noheader", "--states", "all", "--job", id, "--format", "%T"))
		if wanted.MatchString(state) {
			return state
		}
		require.True(s.t, time.Now().Before(deadline), "job %s is still %s:\n%s", id, state, s.read(id+".err"))
	}
}

// nodesOf lists the nodes of each of the job's runs.
func (s *site) nodesOf(id string) (runs [][]string) {
	for _, line := range regexp.MustCompile(`training on (.*)`).FindAllStringSubmatch(s.read(id+".err"), -1) {
		runs = append(runs, strings.Fields(line[1]))
	}
	return runs
}

func TestSlurm(t *testing.T) {
	t.Parallel()
	s := newSlurmSite(t)
	s.writeLetters()
	const ended = "COMPLETED|FAILED|CANCELLED"

	// The script, run from a copy, finds the binary beside the file that was submitted.
	require.NoError(t, os.Symlink(gaggletest.Binary(t), s.path("gaggle")))
	id := s.with("GAGGLE=").submit("no such folder")
	assert.Equal(t, "FAILED", s.awaitJob(id, ended))
	require.Contains(t, s.read(id+".err"), "no such folder")
	assert.NoDirExists(t, s.path("run dir/slurm-"+id+"/tls"))

	// Until there is a file named fast, nodes refuse every task and then wait, so that the job lasts.
	slow := s.with("GAGGLE=" + s.write("slow gaggle", fmt.Sprintf(`#!/bin/sh
echo $$ >>pids
[ "$1" != compute ] || echo "$GAGGLE_THREADS" >>threads
[ "$1" != compute ] || [ -e fast ] || set -- compute 0 1 --threads 1 --load-delay 300ms
exec '%s' "$@"
`, gaggletest.Binary(t))))
	id = slow.submit("letters", "--policy", "1", "--json", "--out", "model.npz")
	s.awaitText(id+".err", `round ([3-9]|\d\d)/25`)
	s.write("fast", "")
	s.mustRun("scontrol", "requeue", id)
	s.awaitJob(id, "PENDING")
	require.Equal(t, "COMPLETED", s.awaitJob(id, ended), s.read(id+".err"))

	var report struct {
		Errors  []float64
		Resumed int `json:"resumed_from_round"`
	}
	require.NoError(t, json.Unmarshal([]byte(s.read(id+".out")), &report))
	assert.Equal(t, standardErrors(t), report.Errors)
	assert.Positive(t, report.Resumed)
	assert.FileExists(t, s.path("model.npz"))
	assert.NoDirExists(t, filepath.Join(s.path("run dir"), "slurm-"+id))
	runs := s.nodesOf(id)
	require.Len(t, runs, 2)
	for _, nodes := range runs {
		assert.Len(t, nodes, 3)
	}
	assert.Equal(t, strings.Repeat("1\n", 6), s.read("threads"), "each task was given one core")
	pids := strings.Join(strings.Fields(s.read("pids")), ",")
	assert.Regexp(t, `^(Z.*\n)*$`, s.run(gaggletest.Program(t, "ps"), "-o", "state=", "-p", pids).Stdout, "processes are left")
}
