//go:build unix

package ops

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// A terminalJob has a process group of its own, as a command typed at a terminal does.
type terminalJob struct {
	t   *testing.T
	cmd *exec.Cmd
}

func (s *site) asTerminalJob(script string, args ...string) terminalJob {
	s.t.Helper()
	cmd := exec.Command("env", s.script(script, args...)...)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = s.dir, s.t.Output(), &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second
	require.NoError(s.t, cmd.Start())
	job := terminalJob{s.t, cmd}
	s.t.Cleanup(func() {
		if cmd.ProcessState == nil {
			job.signalGroup(syscall.SIGKILL)
		}
	})
	return job
}

// signalGroup signals the whole job, as Ctrl-C does, and returns its exit status.
func (j terminalJob) signalGroup(signal syscall.Signal) int {
	j.t.Helper()
	group := -j.cmd.Process.Pid
	require.NoError(j.t, syscall.Kill(group, signal))
	defer time.AfterFunc(gaggletest.Patience, func() { _ = syscall.Kill(group, syscall.SIGKILL) }).Stop()
	_ = j.cmd.Wait() // The status tells.
	return j.cmd.ProcessState.ExitCode()
}
