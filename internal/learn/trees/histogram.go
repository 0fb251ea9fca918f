package trees

import (
	"context"
	"slices"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

// fill computes the histograms that a task asks for. cells has room for the overhang.
func (s *state) fill(ctx context.Context, c crew, t *levelTask, cells []kernel.Sum) error {
	if t.firstTree != s.firstTree {
		s.firstTree = t.firstTree
		s.forgetSortings()
	}
	for len(s.sortings) < len(t.requests) {
		s.sortings = append(s.sortings, sorting{sums: make([]kernel.Sum, s.rows), leaves: make([]uint8, pad(s.rows)+kernel.Tile)})
	}

	// With more threads than trees, each tree's chunks are dealt into shares with their own histograms.
	type piece struct {
		tree, share int
		cells       []kernel.Sum
	}
	shares := max(1, min(chunks(s.rows), (c.helpers+len(t.requests))/max(1, len(t.requests))))
	s.spare = resized(s.spare, (shares-1)*len(cells)+overhang)
	copies := func(share int) []kernel.Sum {
		if share == 0 {
			return cells
		}
		return s.spare[(share-1)*len(cells):]
	}
	var pieces []piece
	at := 0
	for tree, r := range t.requests {
		if len(r.leaves) == 0 {
			continue
		}
		// A task that comes late or again may be behind the moves that were made.
		own := &s.sortings[tree]
		if !own.started || len(own.moves) > len(r.moves) || !slices.Equal(own.moves, r.moves[:len(own.moves)]) {
			own.started, own.moves = false, nil
		}
		for share := range shares {
			pieces = append(pieces, piece{tree, share, copies(share)[at:][:len(r.leaves)*t.cells]})
		}
		at += len(r.leaves) * t.cells
	}

	c.each(len(pieces), func(i int, scratch *scratch) {
		p := pieces[i]
		r, own := t.requests[p.tree], &s.sortings[p.tree]
		clear(p.cells)
		for i := p.share; i < chunks(s.rows) && ctx.Err() == nil; i += shares {
			first, end := chunk(i, s.rows)
			if !own.started {
				s.start(own, t.firstTree+p.tree, first, end, scratch)
			}
			kernel.MoveRows(own.leaves[first:][:pad(end-first)], s.bins[first:], s.stride, r.moves[len(own.moves):])
			s.accumulate(p.cells, own, r.leaves, first, end, scratch)
		}
	})
	if err := ctx.Err(); err != nil {
		s.forgetSortings()
		return err
	}
	for _, p := range pieces {
		s.sortings[p.tree].started, s.sortings[p.tree].moves = true, t.requests[p.tree].moves
	}
	for share := 1; share < shares; share++ {
		kernel.Add(cells, copies(share))
	}
	return nil
}

// accumulate adds a chunk's rows to the histograms of the wanted leaves.
func (s *state) accumulate(cells []kernel.Sum, own *sorting, wanted []uint8, first, end int, scratch *scratch) {
	var starts, ends [256]int32
	sortRows(&starts, &ends, own.leaves[first:end], own.sums[first:end], wanted, scratch)
	offsets, features := s.plan.offsets, len(s.plan.Columns)
	cells = cells[:len(cells)+overhang]
	for group := 0; group < features; group += kernel.Group {
		var columns kernel.Columns
		var parts kernel.Cells
		for i := range columns {
			// The last group is filled up with a column whose sums are thrown away.
			columns[i], parts[i] = (*[kernel.Reach]uint8)(s.bins[min(group+i, features-1)*s.stride+first:]), &scratch.waste[i]
		}
		for slot, leaf := range wanted {
			for i := range min(kernel.Group, features-group) {
				parts[i] = (*[256]kernel.Sum)(cells[slot*offsets[features]+offsets[group+i]:])
			}
			kernel.Accumulate(&parts, &columns, scratch.sorted[starts[leaf]:ends[leaf]], scratch.sums[starts[leaf]:], kernel.Group*s.stride)
		}
	}
}

// sortRows lists the rows of each wanted leaf, with their sums, from its start to its end in scratch.
func sortRows(starts, ends *[256]int32, leaves []uint8, sums []kernel.Sum, wanted []uint8, scratch *scratch) {
	var set kernel.LeafSet
	for _, leaf := range wanted {
		set.Add(leaf)
	}
	if len(wanted) == 1 {
		picked := kernel.PickRows(scratch.sorted[:], leaves, &set)
		for i, row := range picked {
			scratch.sums[i] = sums[row]
		}
		ends[wanted[0]] = int32(len(picked))
		return
	}
	picked := kernel.PickRows(scratch.picked[:], leaves, &set)
	var sizes [256]int32
	for _, row := range picked {
		sizes[leaves[row]]++
	}
	at := int32(0)
	for leaf, size := range sizes[:int(slices.Max(wanted))+1] {
		starts[leaf], ends[leaf], at = at, at, at+size
	}
	for _, row := range picked {
		leaf := leaves[row]
		at := uint32(ends[leaf]) % chunkRows
		scratch.sorted[at], scratch.sums[at] = row, sums[row]
		ends[leaf]++
	}
}
