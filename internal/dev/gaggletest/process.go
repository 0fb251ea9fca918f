package gaggletest

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// shownOutput is how much of a process's output a failed test prints.
const shownOutput = 4000

// A Process runs in the background until its test ends. Its crash fails the test.
type Process struct {
	// Port is where a server listens.
	Port string

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}

	mu      sync.Mutex
	output  bytes.Buffer
	printed chan struct{} // closed and replaced on each write
}

// Start starts a program in the folder dir, collecting both of its output streams.
func Start(t testing.TB, dir, program string, args ...string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: exec.Command(program, args...), exited: make(chan struct{}), printed: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = dir, p, p, outputDelay
	require.NoError(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // Wait reports the status.
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if output := p.Output(); !failIfCrashed(t, args, output) && t.Failed() {
			t.Logf("%v ended with %v and:\n%s", args, p.cmd.ProcessState, output[max(0, len(output)-shownOutput):])
		}
	})
	return p
}

// Serve starts `gaggle compute` or `gaggle coordinator` and waits until it listens.
// Port "0" picks a free one.
func Serve(t testing.TB, dir string, args ...string) *Process {
	t.Helper()
	p := Start(t, dir, Binary(t), args...)
	p.Port = p.Await(`msg=listening .*?port=(\d+)`)[1]
	return p
}

// Address is the server's address on loopback.
func (p *Process) Address() string { return "127.0.0.1:" + p.Port }

// Pid is the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Write collects the process's output.
func (p *Process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.printed)
	p.printed = make(chan struct{})
	return p.output.Write(b)
}

// Output is all that the process has printed so far.
func (p *Process) Output() string {
	output, _ := p.watch()
	return output
}

func (p *Process) watch() (string, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String(), p.printed
}

// Await waits until the output matches pattern, and returns the match and its groups.
func (p *Process) Await(pattern string) []string {
	p.t.Helper()
	wanted, deadline := regexp.MustCompile(pattern), time.After(Patience)
	for ended := false; ; {
		output, printed := p.watch()
		if match := wanted.FindStringSubmatch(output); match != nil {
			return match
		}
		require.False(p.t, ended, "%v never printed %q", p.cmd.Args, pattern)
		select {
		case <-printed:
		case <-p.exited:
			ended = true
		case <-deadline:
			ended = true
		}
	}
}

// Signal sends a signal to the process.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// Wait waits for the process to end and returns its exit status.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		require.FailNow(p.t, "the process did not end", "%v", p.cmd.Args)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process at once, if it still runs.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only when the process has ended.
	<-p.exited
}
