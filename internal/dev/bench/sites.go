//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/gaggle/gaggle/internal/learn/metric"
)

// A siteRun is the coordinator's cost of a job on sites, and what the busiest site has sent.
type siteRun struct {
	measurement
	exchanges int
	sentMB    float64
}

func (b *bench) sites() {
	files := b.dealRows(filepath.Join(b.publicTables, "adult-train.csv.gz"), 4)
	b.row("adult on 4 sites\tdelay each way\tseconds\texchanges\tMB from a site")
	for _, model := range []string{"trees", "mlp", "auto"} {
		for _, delay := range []int{0, 25} {
			run := b.trainOnSites(files, delay, "--model", model)
			b.row("%s\t%d ms\t%.1f\t%d\t%.0f", model, delay, run.wall, run.exchanges, run.sentMB)
		}
	}
}

func (b *bench) sitesGrowth() {
	b.row("sites\trows in all\tseconds\tcoordinator: CPU seconds\tpeak MB\texchanges\tMB from a site")
	for _, size := range []struct{ sites, rows int }{{4, 1_000_000}, {20, 1_000_000}, {100, 1_000_000}, {4, 10_000_000}, {100, 10_000_000}} {
		var files []string
		for site := range size.sites {
			files = append(files, b.writeTreeTable(fmt.Sprintf("site%d.csv", site), size.rows/size.sites, uint64(site)))
		}
		run := b.trainOnSites(files, 0, "--label", "y", "--model", "trees", "--rounds", "50", "--patience", "0", "--ensemble", "1")
		b.row("%d\t%d\t%.1f\t%.2f\t%.0f\t%d\t%.1f", size.sites, size.rows, run.wall, run.cpu, run.peakMB, run.exchanges, run.sentMB)
	}
}

// dealRows gives the lines of a packed table to so many files in turn, each under the header.
func (b *bench) dealRows(path string, count int) (files []string) {
	packed, err := os.ReadFile(path)
	b.fail(err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if b.fail(err); b.err != nil {
		return nil
	}
	text, err := io.ReadAll(unpacked)
	b.fail(err)
	lines := slices.Collect(bytes.Lines(text))
	for site := range count {
		files = append(files, filepath.Join(b.scratch, fmt.Sprintf("site%d.csv", site)))
		b.write(files[site], func(w io.Writer) {
			for i, line := range lines {
				if i == 0 || i%count == site {
					_, _ = w.Write(line) // Flush reports it.
				}
			}
		})
	}
	return files
}

// trainOnSites starts a site for each file, behind a delay of so many milliseconds each way.
func (b *bench) trainOnSites(files []string, delay int, job ...string) (run siteRun) {
	listen := b.freeAddress()
	join := listen
	if delay > 0 {
		proxy := b.delayed(listen, delay)
		defer proxy.Stop()
		join = proxy.Listen
	}
	logs := make([]bytes.Buffer, len(files))
	for site, file := range files {
		cmd := b.prepare(twoCores, b.gaggle, "site", "rows="+file, "--join", join, "--id", "s"+strconv.Itoa(site))
		cmd.Stderr = &logs[site]
		if b.fail(cmd.Start()); cmd.Process != nil {
			b.servers = append(b.servers, &server{cmd: cmd})
		}
	}
	run.measurement = b.train(twoCores, append(job, "site:rows", "--listen", listen, "--sites", strconv.Itoa(len(files)))...)
	if b.stopServers(); b.err != nil {
		return run
	}
	var result struct{ Sites []metric.SiteScores }
	b.fail(json.Unmarshal(run.stdout, &result))
	for _, site := range result.Sites {
		run.sentMB = max(run.sentMB, float64(site.BytesSent)/1e6)
	}
	if found := regexp.MustCompile(`job ended.* calls=(\d+)`).FindSubmatch(logs[0].Bytes()); found != nil {
		run.exchanges, _ = strconv.Atoi(string(found[1])) // They are digits.
	} else {
		b.fail(fmt.Errorf("a site has not logged the end of its job:\n%s", &logs[0]))
	}
	return run
}

func (b *bench) freeAddress() string {
	listener, err := new(net.ListenConfig).Listen(b.ctx, "tcp", "127.0.0.1:0")
	if b.fail(err); err != nil {
		return ""
	}
	defer listener.Close()
	return listener.Addr().String()
}

func (b *bench) delayed(address string, milliseconds int) *toxiproxy.Proxy {
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "sites", "127.0.0.1:0", address)
	for _, stream := range []string{"upstream", "downstream"} {
		_, err := proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type":"latency","stream":%q,"attributes":{"latency":%d}}`, stream, milliseconds)))
		b.fail(err)
	}
	b.fail(proxy.Start())
	return proxy
}
