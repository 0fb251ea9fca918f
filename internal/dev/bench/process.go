//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// cores is a list for taskset.
type cores string

const (
	anyCores   cores = ""
	firstCore  cores = "0"
	secondCore cores = "1"
	twoCores   cores = "0,1"
)

// A measurement is one process's cost, with the JSON that gaggle and the peers print.
type measurement struct {
	wall, cpu, peakMB float64
	stdout            []byte

	ValidationError float64 `json:"validation_error"`
	Seconds         float64 `json:"seconds"`
	TrainingSeconds float64 `json:"training_seconds"`
}

func (b *bench) prepare(on cores, args ...string) *exec.Cmd {
	if on != anyCores {
		args = slices.Concat([]string{"taskset", "-c", string(on)}, args)
	}
	cmd := exec.CommandContext(b.ctx, args[0], args[1:]...)
	// These would hold OpenBLAS to an older processor's code, and flatter gaggle.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	return cmd
}

func measure(cmd *exec.Cmd) (m measurement, err error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	m.stdout, err = cmd.Output()
	m.wall = time.Since(start).Seconds()
	if err != nil {
		return m, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	m.cpu = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		m.peakMB = float64(usage.Maxrss) * 1024 / 1e6
	}
	if bytes.HasPrefix(m.stdout, []byte("{")) {
		err = json.Unmarshal(m.stdout, &m)
	}
	return m, err
}

func (b *bench) command(on cores, args ...string) (m measurement) {
	if b.err == nil {
		m, b.err = measure(b.prepare(on, args...))
	}
	return m
}

func (b *bench) trainLine(args []string) []string {
	return slices.Concat([]string{b.gaggle, "train", "--json"}, args)
}

func (b *bench) train(on cores, args ...string) measurement {
	return b.command(on, b.trainLine(args)...)
}

// trainTwice runs two independent processes at once, a core each, and returns the slower.
func (b *bench) trainTwice(args ...string) measurement {
	var (
		other    measurement
		otherErr error
		running  sync.WaitGroup
	)
	running.Go(func() { other, otherErr = measure(b.prepare(secondCore, b.trainLine(args)...)) })
	m := b.train(firstCore, args...)
	running.Wait()
	if b.fail(otherErr); other.wall > m.wall {
		return other
	}
	return m
}

// peer runs a peer program with so many BLAS threads.
func (b *bench) peer(python string, threads int, script string, args ...string) measurement {
	line := []string{"env", "OPENBLAS_NUM_THREADS=" + strconv.Itoa(threads), python, "-B", filepath.Join(b.peers, script)}
	return b.command(twoCores, slices.Concat(line, args)...)
}

// byTurns has programs take turns, so that a slow spell of the machine hits them all, and gives each one's results.
func byTurns[Result any](tries int, programs ...func() Result) [][]Result {
	results := make([][]Result, len(programs))
	for range tries {
		for i, program := range programs {
			results[i] = append(results[i], program())
		}
	}
	return results
}

// bestOf runs timings by turns, and keeps each one's best.
func bestOf(tries int, timings ...func() float64) (best []float64) {
	for _, seconds := range byTurns(tries, timings...) {
		best = append(best, slices.Min(seconds))
	}
	return best
}

type server struct {
	cmd  *exec.Cmd
	port string
}

// serve starts a gaggle server on a free loopback port, until the section ends.
func (b *bench) serve(on cores, command, argument string, flags ...string) *server {
	cmd := b.prepare(on, slices.Concat([]string{b.gaggle, command, "0", argument, "--bind", "127.0.0.1"}, flags)...)
	return b.start(cmd, regexp.MustCompile(`msg=listening .*?port=(\d+)`))
}

// start waits for the line of the log in which listening finds the port.
func (b *bench) start(cmd *exec.Cmd, listening *regexp.Regexp) *server {
	s := &server{cmd: cmd}
	log, err := s.cmd.StderrPipe()
	if b.fail(err); b.err != nil {
		return s
	}
	if b.fail(s.cmd.Start()); b.err != nil {
		return s
	}
	b.servers = append(b.servers, s)
	for lines := bufio.NewScanner(log); s.port == "" && lines.Scan(); {
		if found := listening.FindStringSubmatch(lines.Text()); found != nil {
			s.port = found[1]
		}
	}
	if s.port == "" {
		b.fail(fmt.Errorf("%s did not start", s.cmd))
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return s
}

func (s *server) peakMB() float64 {
	if s.cmd.Process == nil {
		return math.NaN()
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return math.NaN()
	}
	return kibibytes * 1024 / 1e6
}

func (b *bench) stopServers() {
	for _, s := range b.servers {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
	}
	b.servers = nil
}

func (b *bench) nodesFile(nodes ...*server) string {
	path := filepath.Join(b.scratch, "nodes.txt")
	b.write(path, func(w io.Writer) {
		for _, node := range nodes {
			fmt.Fprintf(w, "127.0.0.1,%s\n", node.port)
		}
	})
	return path
}
