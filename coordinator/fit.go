package coordinator

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/memory"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// bytesPerWeight is the least that training takes: a weight, its copy in a task and its change, each of 32 bits.
const bytesPerWeight = 3 * 4

// sourceFor is the job's source, which refuses a table from its outline if the job cannot run on it.
func (c *Coordinator) sourceFor(job Job) dataset.Source {
	source := c.source(job.Params)
	source.Check = func(outline dataset.Outline) error {
		f, err := families.Named(job.Params.Model)
		if err != nil {
			return err
		}
		schema := outline.Schema
		job.Data = &dataset.Set{Schema: schema, Features: schema.Features(), Classes: len(schema.Labels), Shards: make([]dataset.Shard, len(outline.ShardRows))}
		setup := c.setupFor(job)
		setup.ShardRows, setup.ClassRows = outline.ShardRows, func() []int { return slices.Repeat([]int{1}, len(schema.Labels)) }
		return checkFit(f, setup, outline.Bytes)
	}
	return source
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
