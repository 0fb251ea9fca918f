package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/work"
)

// admit takes new and changed shards into the next round.
func (f *follower) admit(ctx context.Context, names []string) error {
	r, fresh := f.run, new(dataset.Set)
	for _, name := range names {
		shard, notes, err := f.readArrival(ctx, r, name)
		if err != nil && !f.putAside(ctx, name, err) {
			return ctx.Err()
		}
		if err != nil {
			continue
		}
		delete(f.setAside, name)
		record := r.arrivals[name]
		switch at, known := slices.BinarySearchFunc(r.data.Shards, shard, byName); {
		case !known:
			record.Arrived, record.FirstRound = true, r.round()
			r.job.Log.Info("a shard joins", "shard", name, "round", r.round()+1)
		case sameRows(r.data.Shards[at], shard):
			continue // It was touched or delivered again, which is no arrival.
		default:
			record.ChangedAt = append(slices.Clip(record.ChangedAt), r.round())
			r.job.Log.Warn("a shard changed after it had joined, and is read again", "shard", name, "round", r.round()+1)
		}
		r.arrivals[name] = record
		fresh.Shards, fresh.Notes = append(fresh.Shards, shard), append(fresh.Notes, notes...)
	}
	if len(fresh.Shards) == 0 {
		return nil
	}
	r.warnOfNewClasses(fresh.Shards)
	f.copies.Keep(fresh)
	r.firstRound = r.round()
	r.use(merged(r.data, fresh))
	return r.save()
}

// readArrival encodes one file as the run's shards are, at a cost that does not depend on how many those are.
func (f *follower) readArrival(ctx context.Context, r *run, name string) (shard dataset.Shard, notes []string, err error) {
	empty := *r.data
	empty.Shards, empty.Notes = nil, nil
	read, err := f.coordinator.config.Files.Extend(ctx, &empty, f.coordinator.source(f.job.Params), name)
	if err != nil {
		return shard, nil, err
	}
	return read.Shards[0], read.Notes, nil
}

// warnOfNewClasses is for verbatim shards, whose rows are trained on whatever their labels.
func (r *run) warnOfNewClasses(shards []dataset.Shard) {
	if !r.family.Encoding.Verbatim {
		return
	}
	outputs, features := r.learner.Weights().Outputs(), make([]float64, r.data.Features)
	for _, shard := range shards {
		for row := 0; shard.Block != nil && row < shard.Block.Rows(); row++ {
			if r.family.Encoding.Row(shard.Block, row, r.data.Schema.Target, features).Target >= float64(outputs) {
				r.job.Log.Warn(fmt.Sprintf("the model has %d classes, so it never predicts this shard's higher labels", outputs), "shard", shard.Name)
				break
			}
		}
	}
}

// merged adds the shards of fresh to data, in place of any that have their names.
func merged(data, fresh *dataset.Set) *dataset.Set {
	all := *data
	all.Shards, all.Notes = slices.Clone(data.Shards), slices.Concat(data.Notes, fresh.Notes)
	for _, shard := range fresh.Shards {
		if at, known := slices.BinarySearchFunc(data.Shards, shard, byName); known {
			all.Shards[at] = shard
		} else {
			all.Shards = append(all.Shards, shard)
		}
	}
	slices.SortFunc(all.Shards, byName)
	return &all
}

func byName(a, b dataset.Shard) int { return strings.Compare(a.Name, b.Name) }

func sameRows(old, fresh dataset.Shard) bool {
	if old.Block == nil || old.NotPlain != fresh.NotPlain {
		return false
	}
	oldHash, _ := work.Digest(old.Block)
	freshHash, _ := work.Digest(fresh.Block)
	return oldHash == freshHash
}
