// Package doctor checks that compute nodes answer, and that they compute what
// this machine computes from the same files.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/fleet"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/ml"
)

// Config says what to check.
type Config struct {
	Nodes []nodefile.Entry
	// Data is a folder of classic shards, spelled as a job would spell it. If it
	// is empty, the nodes get a made-up shard.
	Data   string
	Remote remote.Config
	// Timeout bounds the wait for a node's first answers, and TaskTimeout for one shard.
	Timeout, TaskTimeout time.Duration
}

// Check examines all nodes at once. A node's faults are in the report; an error
// means that the check could not be made.
func Check(ctx context.Context, config Config) (*Report, error) {
	exam, err := newExam(ctx, config.Data)
	if err != nil {
		return nil, err
	}
	defer exam.close()

	nodes := fleet.Each(config.Nodes, func(entry nodefile.Entry) NodeReport {
		v := visit{Config: &config, exam: exam, node: remote.New(entry, config.Remote)}
		defer v.node.Close()
		v.report = NodeReport{Address: entry.Address(), Problems: []Problem{}}
		v.run(ctx)
		v.report.FieldOrder = v.node.Order().String()
		v.report.OK = len(v.report.Problems) == 0
		return v.report
	})
	report := &Report{Shards: exam.shards(), Nodes: nodes}
	report.OK = report.Err() == nil
	return report, ctx.Err()
}

// A visit is the check of one node. It never calls receive_task, so a loaded node has no cause to sleep.
type visit struct {
	*Config
	exam   *exam
	node   *remote.Client
	info   remote.Info
	delta  ml.Delta
	report NodeReport
}

func (v *visit) run(ctx context.Context) {
	// The latency is the least of a few, since the first includes the time to connect.
	for range 5 {
		if err := v.probe(ctx); err != nil {
			v.report.Busy = errors.Is(err, remote.ErrSilent)
			v.fault("", err.Error())
			return
		}
	}
	var passed *question
	for _, q := range v.exam.questions {
		err := v.ask(ctx, q)
		if shardErr, healthy := errors.AsType[*remote.ShardError](err); healthy {
			// The made-up shard is a file on this machine only.
			if !v.exam.synthetic || v.info.Go {
				v.fault(q.part.Name, shardErr.Cause+v.advice(q))
			}
		} else if err != nil {
			v.fault(q.part.Name, err.Error())
			return
		} else if flaw := q.compare(v.delta.F64); flaw != "" {
			v.fault(q.part.Name, flaw+v.advice(q))
		} else {
			passed = q
			v.report.ShardsPassed = min(v.report.ShardsPassed+1, v.exam.shards())
		}
	}
	// A node's first task includes reading the file, or a sleep that a coordinator left behind.
	if passed != nil {
		if err := v.ask(ctx, passed); err != nil {
			v.fault(passed.part.Name, err.Error())
		}
	}
}

func (v *visit) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, v.Timeout)
	defer cancel()
	start := time.Now()
	info, err := v.node.Probe(ctx)
	if err != nil {
		return err
	}
	v.info = info
	r := &v.report
	if latency := time.Since(start).Seconds() * 1000; !r.Answers || latency < r.LatencyMS {
		r.LatencyMS = latency
	}
	r.Answers, r.Kind, r.Version, r.Kernel, r.Threads = true, info.Kind(), info.Version, info.Kernel, info.Slots
	return nil
}

// ask has the node train one shard into v.delta.
func (v *visit) ask(ctx context.Context, q *question) error {
	// Without its rows a shard goes by path, as a Python coordinator would send it,
	// and without NotPlain it goes to Python nodes too.
	part := dataset.Shard{Name: q.part.Name, Path: q.part.Path}
	if v.exam.synthetic {
		part = q.part
	}
	ctx, cancel := context.WithTimeout(ctx, v.TaskTimeout)
	defer cancel()
	start := time.Now()
	answer, err := v.node.Train(ctx, v.exam.task, remote.NewShard(part, 0), &v.delta)
	switch {
	case errors.Is(err, remote.ErrChanged):
		return errors.New("another node took the port during the check; check again")
	case errors.Is(err, context.DeadlineExceeded):
		v.report.Busy = !v.info.Go
		return v.overdue()
	case err != nil:
		return err
	}
	v.delta = *answer.(*ml.Delta)
	// Some clocks are coarse enough to show no time at all.
	elapsed := max(time.Since(start), time.Microsecond)
	v.report.RowsPerSecond = max(v.report.RowsPerSecond, float64(q.part.Block.Rows())/elapsed.Seconds())
	return nil
}

func (v *visit) overdue() error {
	cause := "it is overloaded or frozen"
	if !v.info.Go {
		cause = "most likely it is busy with another caller, since a Python node serves one at a time"
	}
	return fmt.Errorf("no result within %v; %s (--task-timeout waits longer)", v.TaskTimeout, cause)
}

func (v *visit) advice(q *question) string {
	if q.part.NotPlain != "" && !v.info.Go {
		return "; Python nodes read only plain shards, and this one is not: " + q.part.NotPlain
	}
	return ""
}

func (v *visit) fault(shard, cause string) {
	v.report.Problems = append(v.report.Problems, Problem{Shard: shard, Cause: cause})
}
