package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gaggle/gaggle/internal/base/memory"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

const notWhole = "some of its rows are held out"

// HoldOut returns a set whose validation rows are a share of this one's training rows, for
// choices that the real validation rows must not make. It takes whole shards if there are
// five or more that are alike, so that the others are still the files that their paths name.
func (s *Set) HoldOut(share float64, seed uint64) (*Set, error) {
	if s.Sites != nil {
		rest, err := s.Sites.HoldOut(share, seed)
		if err != nil {
			return nil, err
		}
		return setOf(rest), nil
	}
	f, err := s.family()
	if err := cmp.Or(table.CheckShare(share), err); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(seed, table.HoldOutStream))
	classes, hashes := s.shardClasses(f.Encoding)
	var held [][]bool
	draw := func(all []int32) (kept, held []int32, err error) { return table.Stratify(random, all, share) }
	if f.Encoding.Hashed {
		draw = func(all []int32) (kept, held []int32, err error) {
			return table.SplitByHash(hashes, all, share, table.HoldOutStream+seed<<8)
		}
	} else {
		held = wholeShards(random, classes, share)
	}
	if held == nil {
		if held, err = someRows(classes, draw); err != nil {
			return nil, err
		}
	}

	if err := s.checkRoomToCopy(held); err != nil {
		return nil, err
	}

	target := s.target()
	rest := &Set{Schema: s.Schema, Features: s.Features, Classes: s.Classes, Notes: slices.Clip(s.Notes)}
	validation, features := f.Encoding.NewBuilder(s.Features, countTrue(slices.Concat(held...)), target), make([]float64, s.Features)
	for i, shard := range s.Shards {
		taken := countTrue(held[i])
		if taken == 0 {
			rest.Shards = append(rest.Shards, shard)
			continue
		}
		kept := f.Encoding.NewBuilder(s.Features, len(held[i])-taken, target)
		for row, isHeld := range held[i] {
			if copied := f.Encoding.Row(shard.Block, row, target, features); isHeld {
				validation.Append(copied)
			} else {
				kept.Append(copied)
			}
		}
		if taken < len(held[i]) {
			rest.Shards = append(rest.Shards, Shard{Name: shard.Name, Block: kept.Block(), NotPlain: notWhole})
		}
	}
	rest.Validation = Shard{Name: "held-out rows", Block: validation.Block(), NotPlain: notWhole}
	return rest, nil
}

// checkRoomToCopy counts each shard that gives up a row, since all of its rows are then copied.
func (s *Set) checkRoomToCopy(held [][]bool) error {
	var bytes int64
	for i, shard := range s.Shards {
		if slices.Contains(held[i], true) {
			bytes += shard.Block.Size()
		}
	}
	if err := memory.Check(float64(bytes)); err != nil {
		return fmt.Errorf("a second copy of the rows %w; use fewer rows or columns, or raise the limit", err)
	}
	return nil
}

// watchedRows of the training rows show a job's progress when none are held out.
const watchedRows = 5000

// Sample copies at most so many training rows, evenly spaced over the shards that can be read here.
func (s *Set) Sample(most int) ml.Block {
	f, err := s.family()
	if err != nil {
		return nil
	}
	total := 0
	for _, shard := range s.Shards {
		if shard.Block != nil {
			total += shard.Block.Rows()
		}
	}
	rows, target := min(most, total), s.target()
	sample, features := f.Encoding.NewBuilder(s.Features, rows, target), make([]float64, s.Features)
	taken, passed := 0, 0
	for _, shard := range s.Shards {
		if shard.Block == nil {
			continue
		}
		for ; taken < rows && taken*total/rows < passed+shard.Block.Rows(); taken++ {
			sample.Append(f.Encoding.Row(shard.Block, taken*total/rows-passed, target, features))
		}
		passed += shard.Block.Rows()
	}
	return sample.Block()
}

// target allows for a set that another program has made without a schema.
func (s *Set) target() table.Target {
	if s.Schema == nil {
		return table.Target{}
	}
	return s.Schema.Target
}

// ClassRows counts the training rows of each class, in the shards that can be read here.
func (s *Set) ClassRows() []int {
	if s.Sites != nil {
		return s.Sites.ClassRows()
	}
	rows := make([]int, s.Classes+1)
	if f, err := s.family(); err == nil && s.Classes > 0 {
		classes, _ := s.shardClasses(f.Encoding)
		for _, shard := range classes {
			for _, class := range shard {
				rows[class]++
			}
		}
	}
	return rows[:s.Classes]
}

// shardClasses returns each row's class and, in one run, the hashes of an encoding that has them.
// Verbatim labels that are no class share one after the last, and so do all numbers of a regression.
func (s *Set) shardClasses(encoding family.Encoding) (classes [][]int32, hashes []uint64) {
	classes = make([][]int32, len(s.Shards))
	features, target := make([]float64, s.Features), s.target()
	for i, shard := range s.Shards {
		if shard.Block == nil {
			continue
		}
		classes[i] = make([]int32, shard.Block.Rows())
		for at := range classes[i] {
			row := encoding.Row(shard.Block, at, target, features)
			if classes[i][at] = int32(s.Classes); row.Target >= 0 && row.Target < float64(s.Classes) {
				classes[i][at] = int32(row.Target)
			}
			if encoding.Hashed {
				hashes = append(hashes, row.Hash)
			}
		}
	}
	return classes, hashes
}

// wholeShards marks the rows of a few shards, or returns nil if those would be no fair sample.
func wholeShards(random *rand.Rand, classes [][]int32, share float64) (held [][]bool) {
	const fewest = 5
	var candidates []int
	shortest, longest := math.MaxInt, 0
	for i, rows := range classes {
		if rows != nil {
			candidates, shortest, longest = append(candidates, i), min(shortest, len(rows)), max(longest, len(rows))
		}
	}
	if len(candidates) < fewest || longest > 2*shortest {
		return nil
	}
	table.Shuffle(random, candidates)
	count := min(max(1, int(math.Round(share*float64(len(candidates))))), len(candidates)-1)

	held = make([][]bool, len(classes))
	var sample []int32
	for _, i := range candidates[:count] {
		held[i], sample = slices.Repeat([]bool{true}, len(classes[i])), append(sample, classes[i]...)
	}
	if !isFairSample(sample, slices.Concat(classes...)) {
		return nil
	}
	return held
}

// isFairSample compares the mix of classes, which differs if shards were cut from sorted rows.
func isFairSample(sample, all []int32) bool {
	const tolerance = 0.15 // of the rows may be in the wrong class
	surplus := make([]float64, slices.Max(all)+1)
	for _, class := range sample {
		surplus[class] += 1 / float64(len(sample))
	}
	for _, class := range all {
		surplus[class] -= 1 / float64(len(all))
	}
	misplaced := 0.0
	for _, share := range surplus {
		misplaced += max(share, 0)
	}
	return misplaced <= tolerance
}

func someRows(classes [][]int32, draw func(all []int32) (kept, held []int32, err error)) (held [][]bool, err error) {
	all := slices.Concat(classes...)
	if len(all) == 0 {
		return nil, errors.New("no rows can be held out, as no shard can be read on this machine")
	}
	_, rows, err := draw(all)
	if err != nil {
		return nil, err
	}
	marks := make([]bool, len(all))
	for _, row := range rows {
		marks[row] = true
	}
	for _, shard := range classes {
		held, marks = append(held, marks[:len(shard)]), marks[len(shard):]
	}
	return held, nil
}

func countTrue(marks []bool) (count int) {
	for _, mark := range marks {
		if mark {
			count++
		}
	}
	return count
}
