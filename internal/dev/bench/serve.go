//go:build linux

package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	serveCallers = 8
	serveSpell   = time.Second
	serveReloads = 100
)

// serving gives the server one core and its callers the other.
func (b *bench) serving() {
	b.row("trees of\tflags\tmodel MB\t/healthz a second\tone-row /predict a second\tratio")
	var saved string
	var rows [][]byte
	// The time grows with the number of trees, and the default is an ensemble of eight.
	for _, job := range []struct{ table, flags string }{{"credit", ""}, {"churn", ""}, {"diamonds", ""}, {"adult", "--ensemble 1"}, {"adult", ""}} {
		saved, rows = b.trainToServe(job.table, job.flags), b.rowRequests(job.table)
		s := b.serveModel(saved)
		spell := func(requests ...[]byte) func() float64 {
			return func() float64 {
				start := time.Now()
				answered, lost := b.load(s, requests, func() { time.Sleep(serveSpell) })
				if lost > 0 {
					b.fail(fmt.Errorf("%d requests failed", lost))
				}
				return time.Since(start).Seconds() / float64(answered)
			}
		}
		each := bestOf(3, spell([]byte("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")), spell(rows...))
		b.row("%s\t%s\t%.1f\t%.0f\t%.0f\t%.2f", job.table, job.flags, float64(len(b.read(saved)))/1e6, 1/each[0], 1/each[1], each[0]/each[1])
		b.stopServers()
	}
	b.reloads(rows, saved, b.trainToServe("adult", "--seed 2"))
}

// reloads replaces the model with each of the given ones by turns, while the callers go on.
func (b *bench) reloads(requests [][]byte, models ...string) {
	live, next := filepath.Join(b.scratch, "live.npz"), filepath.Join(b.scratch, "next.npz")
	replace := func(turn int) {
		b.fail(os.WriteFile(next, b.read(models[turn%len(models)]), 0o644))
		b.fail(os.Rename(next, live))
	}
	replace(0)
	s := b.serveModel(live)
	var peaks []string
	answered, lost := b.load(s, requests, func() {
		for turn := 1; turn <= serveReloads && b.err == nil; turn++ {
			replace(turn)
			if b.awaitReloads(s, turn); turn%(serveReloads/4) == 0 {
				peaks = append(peaks, fmt.Sprintf("%.0f", s.peakMB()))
			}
		}
	})
	b.row("\n  Over %d reloads it answered %d requests and lost %d. Peak MB after each quarter: %s.", serveReloads, answered, lost, strings.Join(peaks, ", "))
}

func (b *bench) awaitReloads(s *server, reloads int) {
	wanted := fmt.Appendf(nil, "\ngaggle_model_reloads_total %d\n", reloads)
	for start := time.Now(); b.err == nil; time.Sleep(20 * time.Millisecond) {
		response, err := http.Get("http://127.0.0.1:" + s.port + "/metrics")
		if b.fail(err); err != nil {
			return
		}
		metrics, err := io.ReadAll(response.Body)
		if b.fail(errors.Join(err, response.Body.Close())); bytes.Contains(metrics, wanted) {
			return
		}
		if time.Since(start) > 10*time.Second {
			b.fail(fmt.Errorf("reload %d did not happen", reloads))
		}
	}
}

func (b *bench) trainToServe(name, flags string) (path string) {
	path = filepath.Join(b.scratch, name+flags+".npz")
	header := b.readTable(name + "-test.csv.gz")[0]
	job := []string{filepath.Join(b.publicTables, name+"-train.csv.gz"), "--model", "trees", "--label", header[len(header)-1], "--out", path}
	b.train(twoCores, append(job, strings.Fields(flags)...)...)
	return path
}

func (b *bench) serveModel(path string) *server {
	return b.start(b.prepare(firstCore, b.gaggle, "serve", path, "--http", "0"), regexp.MustCompile(`msg=http .*?port=(\d+)`))
}

func (b *bench) read(path string) []byte {
	content, err := os.ReadFile(path)
	b.fail(err)
	return content
}

func (b *bench) readTable(name string) (records [][]string) {
	unpacked, err := gzip.NewReader(bytes.NewReader(b.read(filepath.Join(b.publicTables, name))))
	if err == nil {
		records, err = csv.NewReader(unpacked).ReadAll()
	}
	if b.fail(err); len(records) == 0 {
		return [][]string{{""}}
	}
	return records
}

// rowRequests has one for each test row, so that no cache holds the whole way through the trees.
func (b *bench) rowRequests(name string) (requests [][]byte) {
	records := b.readTable(name + "-test.csv.gz")
	for _, record := range records[1:] {
		row := map[string]json.RawMessage{}
		for column, cell := range record[:len(record)-1] {
			value := []byte(cell)
			if !json.Valid(value) {
				value, _ = json.Marshal(cell) // A string always encodes.
			}
			row[records[0][column]] = value
		}
		body, err := json.Marshal(map[string][]map[string]json.RawMessage{"rows": {row}})
		b.fail(err)
		requests = append(requests, fmt.Appendf(nil, "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body))
	}
	return requests
}

// load has callers send the requests, each after the answer to its last, until meanwhile returns. They
// write ready-made bytes, since an http.Client would be slower than /healthz and flatter the ratio.
func (b *bench) load(s *server, requests [][]byte, meanwhile func()) (answered, lost int64) {
	if b.err != nil {
		return 1, 0
	}
	defer b.confineThreads(1)()
	var sent, failed atomic.Int64
	var done atomic.Bool
	var callers sync.WaitGroup
	for range serveCallers {
		callers.Go(func() {
			if !call(s.port, func() []byte {
				if done.Load() {
					return nil
				}
				return requests[int(sent.Add(1))%len(requests)]
			}) {
				failed.Add(1)
			}
		})
	}
	meanwhile()
	done.Store(true)
	callers.Wait()
	return sent.Load() - failed.Load(), failed.Load()
}

// call keeps one connection until next gives nil, and stops at the first failure.
func call(port string, next func() []byte) (ok bool) {
	conn, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		return false
	}
	defer conn.Close()
	answers := bufio.NewReader(conn)
	for request := next(); request != nil; request = next() {
		if _, err := conn.Write(request); err != nil {
			return false
		}
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			return false
		}
		if _, err := io.Copy(io.Discard, response.Body); errors.Join(err, response.Body.Close()) != nil || response.StatusCode != http.StatusOK {
			return false
		}
	}
	return true
}

// confineThreads keeps this process on one core, until the function that it returns is called.
func (b *bench) confineThreads(core int) (release func()) {
	var before, one unix.CPUSet
	one.Set(core)
	b.fail(unix.SchedGetaffinity(0, &before))
	apply := func(cores *unix.CPUSet) {
		threads, err := os.ReadDir("/proc/self/task")
		b.fail(err)
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			_ = unix.SchedSetaffinity(id, cores) // It fails only for a thread that has ended.
		}
	}
	apply(&one)
	procs := runtime.GOMAXPROCS(1)
	return func() {
		runtime.GOMAXPROCS(procs)
		apply(&before)
	}
}
