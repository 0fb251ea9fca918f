package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"slices"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/memory"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// bytesPerWeight is the least that training takes: a weight, its copy in a task and its change, each of 32 bits.
const bytesPerWeight = 3 * 4

// sourceFor is the job's source, which refuses a table from its outline if the job cannot run on it.
func (c *Coordinator) sourceFor(job Job) dataset.Source {
	source := c.source(job.Params)
	source.Check = func(outline dataset.Outline) error { return c.checkOutline(job, outline) }
	source.Sites = c.siteLoader(job.Params, job.Log)
	return source
}

// LoadForTrials is [Coordinator.Load] for jobs that differ from this one only in their models' parameters.
// It refuses a table from its outline if none of them could run on it.
func (c *Coordinator) LoadForTrials(ctx context.Context, job Job, trials iter.Seq[params.Params]) (*dataset.Set, error) {
	return c.load(ctx, job.Params, cmp.Or(job.Log, c.config.Log), func(outline dataset.Outline) (first error) {
		if err := checkMemory(float64(outline.Bytes)); err != nil {
			return err
		}
		for trial := range trials {
			err := c.checkOutline(Job{Params: trial}, outline)
			if err == nil {
				return nil
			}
			first = cmp.Or(first, fmt.Errorf("no trial could train: %w", err))
		}
		return first
	})
}

func (c *Coordinator) checkOutline(job Job, outline dataset.Outline) error {
	f, err := families.Named(job.Params.Model)
	if err != nil {
		return err
	}
	schema := outline.Schema
	job.Data = &dataset.Set{Schema: schema, Features: schema.Features(), Classes: len(schema.Labels), Shards: make([]dataset.Shard, len(outline.ShardRows))}
	setup := c.setupFor(f, job)
	setup.ShardRows, setup.ClassRows = outline.ShardRows, func() []int { return slices.Repeat([]int{1}, len(schema.Labels)) }
	return checkFit(f, setup, outline.Bytes)
}

// checkFit refuses a model that is beyond the limit on weights, or that cannot fit in memory
// together with so many bytes of blocks that are still to be made.
func checkFit(f *family.Family, setup family.Setup, blocks int64) error {
	setup.Log = slog.New(slog.DiscardHandler)
	weights, err := f.CountWeights(setup)
	if err != nil {
		return err
	}
	return checkMemory(float64(blocks) + bytesPerWeight*weights)
}

func checkMemory(bytes float64) error {
	if err := memory.Check(bytes); err != nil {
		return fmt.Errorf("the job %w; use fewer rows or columns or a smaller model, or raise the limit", err)
	}
	return nil
}
