//go:build linux

// Command bench measures bin/gaggle beside its Python peers, in one run. `make bench`
// runs every section, and `make bench BENCH='standard shapes'` the named ones.
// It needs the machine to itself. docs/performance.md gives the method.
//
//	PEERS        the folder of the peer programs (default ../shared/peers)
//	PYTHON       an interpreter with NumPy and scikit-learn (default /usr/bin/python3)
//	TREES_PYTHON an interpreter with pandas, pyarrow, CatBoost, LightGBM and XGBoost (default $PYTHON)
//	JAX_PYTHON   an interpreter with JAX; that peer is left out without it
//	TABLES       the folder of the public tables and their peer-scores.json (default ../shared/tables)
//	MODELS       the models to measure on them, with spaces between (default all that take every table)
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"text/tabwriter"

	"github.com/gaggle/gaggle/ml"
)

// A bench holds what the sections share. Its first failure makes every later
// measurement a no-op, so that a section reads as its method.
type bench struct {
	ctx                     context.Context
	gaggle, peers, python   string
	treesPython             string
	publicTables            string
	scratch, standardShards string
	out                     *tabwriter.Writer
	servers                 []*server
	err                     error
}

type section struct {
	name, title string
	run         func(*bench)
}

func sections() []section {
	return []section{
		{"standard", "The standard job", (*bench).standard},
		{"shapes", "Other shapes: training time on one core", (*bench).shapes},
		{"threads", "One large shard on one node", (*bench).threads},
		{"growth", "The standard job on more rows", (*bench).growth},
		{"loading", "Loading a table of ten columns on one core", (*bench).loading},
		{"scheduling", "The standard job on nodes at loads 0.2, 0.4, 0.6 and 0.8, policy 2", (*bench).scheduling},
		{"checkpoints", "What checkpoints cost the standard job", (*bench).checkpoints},
		{"parts", "Kernels, readers and the scheduler on their own", (*bench).parts},
		{"mlp", "The mlp on the standard shards", (*bench).mlp},
		{"mlp-peak", "The same, against the processor's peak and JAX", (*bench).mlpPeak},
		{"tables", "Test scores of the defaults on public tables", (*bench).tables},
		{"million", "The mlp on a million rows", (*bench).million},
		{"trees", "200 trees on a million rows of 28 columns", (*bench).trees},
		{"trees-growth", "50 such trees on more rows", (*bench).treesGrowth},
		{"auto", "The auto model", (*bench).auto},
		{"sites", "Rows that stay at sites", (*bench).sites},
		{"sites-growth", "50 trees on more rows and more sites, with 28 columns", (*bench).sitesGrowth},
		{"serve", "gaggle serve on one core, with 8 callers on the other", (*bench).serving},
		{"sweeps", "Validation error of sweeps over --eta 1e-5..1e-2 --hidden 64/128/256", (*bench).sweeps},
	}
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	chosen := sections()
	for _, name := range names {
		if !slices.ContainsFunc(chosen, func(s section) bool { return s.name == name }) {
			return fmt.Errorf("there is no section %q; docs/performance.md lists them", name)
		}
	}
	chosen = slices.DeleteFunc(chosen, func(s section) bool { return len(names) > 0 && !slices.Contains(names, s.name) })

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	scratch, err := os.MkdirTemp("", "gaggle-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := &bench{
		ctx: ctx, gaggle: "bin/gaggle", scratch: scratch, standardShards: filepath.Join(scratch, "letters"),
		peers:        cmp.Or(os.Getenv("PEERS"), "../shared/peers"),
		publicTables: cmp.Or(os.Getenv("TABLES"), "../shared/tables"),
		python:       cmp.Or(os.Getenv("PYTHON"), "/usr/bin/python3"),
		out:          tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0),
	}
	b.treesPython = cmp.Or(os.Getenv("TREES_PYTHON"), b.python)
	if _, err := os.Stat(b.peers); err != nil {
		return fmt.Errorf("set PEERS to the folder that holds classic_numpy.py: %w", err)
	}
	fmt.Printf("%s, %d cores, %s, kernel %s\n", processor(), runtime.NumCPU(), runtime.Version(), ml.Kernel())
	b.command(anyCores, b.gaggle, "split", "--out", b.standardShards)

	for _, s := range chosen {
		fmt.Printf("\n%s\n", s.title)
		s.run(b)
		b.stopServers()
		if b.err != nil {
			return b.err
		}
		if err := b.out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// row prints a line of a table whose cells are separated by tabs.
func (b *bench) row(format string, args ...any) { fmt.Fprintf(b.out, "  "+format+"\n", args...) }

func (b *bench) fail(err error) { b.err = cmp.Or(b.err, err) }

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if found := regexp.MustCompile(`cpu family\s*: (.*)\n(?s:.*?)model name\s*: (.*)`).FindSubmatch(info); found != nil {
		return fmt.Sprintf("%s (family %s)", found[2], found[1])
	}
	return runtime.GOARCH
}
