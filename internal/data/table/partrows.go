package table

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/gaggle/gaggle/internal/data/grid"
)

// label gives every row the class 0 until there is a labelling.
func (p *Part) label(l *Labelling) {
	t := p.table
	if p.labelling, p.classes, p.hashes = l, make([]int32, t.Rows), nil; l == nil {
		return
	}
	classes := map[uint64]int32{}
	for class, value := range l.Classes {
		classes[numberBits(t.cellOf(l.Label, value))] = int32(class)
	}
	for row, cell := range t.cells.Column(l.Label) {
		class, used := classes[numberBits(cell)]
		if p.classes[row] = class; !used && !(len(l.Classes) == 0 && cell >= l.Lowest && cell <= l.Highest) {
			p.classes[row] = -1
		}
	}
	p.hashes = t.hashRows(l.Seed, slices.Clone(l.Used))
	number := l.Copies.counter()
	for row, hash := range p.hashes {
		p.hashes[row] = number(hash)
	}
}

// counter returns a function that is given each row's key in turn, and gives the row a key of its own.
func (n Numbering) counter() func(key uint64) uint64 {
	next := make(map[uint64]uint64, len(n.Keys))
	for i, key := range n.Keys {
		next[key] = n.Firsts[i]
	}
	return func(key uint64) uint64 {
		number, listed := next[key]
		if !listed && !n.All {
			return key
		} else if !listed {
			number = n.Base
		}
		next[key] = number + 1
		return mix(key + number)
	}
}

func (p *Part) draw(draws []Draw) {
	p.draws, p.kept, p.held, p.keys, p.sorted = draws, make([]int32, 0, len(p.classes)), nil, Keys{}, nil
	for row, class := range p.classes {
		if class >= 0 {
			p.kept = append(p.kept, int32(row))
		}
	}
	for _, draw := range draws {
		groups := p.tickets(&draw)
		p.kept, p.held = p.kept[:0], nil
		for class, group := range groups {
			take, _ := slices.BinarySearchFunc(group, ticket{number: draw.Cuts[class]}, byNumber)
			p.held, p.kept = appendRows(p.held, group[:take]), appendRows(p.kept, group[take:])
		}
	}
}

// tickets are those of the kept rows, sorted, for each class.
func (p *Part) tickets(draw *Draw) [][]ticket {
	classes := slices.Repeat([]int32{-1}, len(p.classes))
	for _, row := range p.kept {
		classes[row] = p.classes[row]
	}
	groups, number := drawTickets(p.hashes, classes, draw.Stream), draw.Copies.counter()
	for _, group := range groups {
		for i := range group {
			group[i].number = number(group[i].number)
		}
		slices.SortFunc(group, byNumber)
	}
	return append(groups, make([][]ticket, max(1, len(p.labelling.Classes))-len(groups))...)
}

// A sortedKeyGroup has keys that each stand for weight rows.
type sortedKeyGroup struct {
	keys   []uint64
	weight int
}

func (p *Part) counts(q *CountsQuestion) ([][]int, error) {
	if !reflect.DeepEqual(p.keys, q.Keys) {
		p.keys, p.sorted = q.Keys, p.sortKeys(q.Keys)
	}
	if len(q.Bounds) != len(p.sorted) {
		return nil, errBadQuestion
	}
	counts := make([][]int, len(q.Bounds))
	for group, bounds := range q.Bounds {
		rest, weight := p.sorted[group].keys, p.sorted[group].weight
		for _, bound := range bounds {
			below, _ := slices.BinarySearch(rest, bound)
			counts[group], rest = append(counts[group], below*weight), rest[below:]
		}
		counts[group] = append(counts[group], len(rest)*weight)
	}
	return counts, nil
}

func (p *Part) sortKeys(keys Keys) (groups []sortedKeyGroup) {
	if keys.Drawn {
		keys.Tickets = &p.draws[len(p.draws)-1]
	}
	switch {
	case keys.Tickets != nil:
		for _, tickets := range p.tickets(keys.Tickets) {
			numbers := make([]uint64, len(tickets))
			for i, drawn := range tickets {
				numbers[i] = drawn.number
			}
			groups = append(groups, sortedKeyGroup{numbers, 1})
		}
	case keys.Hashed != nil:
		groups = []sortedKeyGroup{{p.table.hashRows(p.labelling.Seed, slices.Clone(keys.Hashed)), 1}}
	}
	for _, column := range keys.Numbers {
		group := sortedKeyGroup{weight: 1}
		if keys.Sample > 0 {
			group.weight += len(p.kept) / keys.Sample
		}
		for i := 0; i < len(p.kept); i += group.weight {
			if cell := p.table.cells.Cell(int(p.kept[i]), column); grid.IsNumber(cell) {
				group.keys = append(group.keys, keyOf(cell))
			}
		}
		groups = append(groups, group)
	}
	for i := range groups {
		if keys.Every != nil {
			groups[i].keys = slices.DeleteFunc(groups[i].keys, func(key uint64) bool { return key%uint64(keys.Every[i]) != 0 })
		}
		slices.Sort(groups[i].keys)
	}
	return groups
}

// Split gives the site's rows under a finished plan. It is good until the part is next used.
func (p *Part) Split(ctx context.Context, plan *Plan) (*Split, error) {
	if plan.Labelling == nil || plan.Schema == nil || plan.Schema.Check() != nil || len(plan.Codings) != len(plan.Schema.Columns) {
		return nil, errBadQuestion
	}
	if err := p.follow(ctx, plan); err != nil {
		return nil, err
	}
	t, l := p.table, plan.Labelling
	s := &Split{Schema: plan.Schema, Training: slices.Clone(p.kept), Validation: slices.Clone(p.held), table: t, classes: p.classes, hashes: p.hashes}
	for i, coding := range plan.Codings {
		e := columnEncoder{Column: &plan.Schema.Columns[i], lowest: coding.Lowest, highest: coding.Highest}
		if e.isText() {
			e.slots = map[uint64]int{}
		}
		for slot, value := range coding.Values {
			cell := t.cellOf(e.Position-1, value)
			if e.slots[math.Float64bits(cell)] = slot; cell == 0 {
				e.slots[0], e.slots[math.Float64bits(math.Copysign(0, -1))] = slot, slot
			}
		}
		s.encoders = append(s.encoders, e)
	}
	if len(l.Classes) == 0 {
		s.numbers = make([]float64, t.Rows)
		for row, cell := range t.cells.Column(l.Label) {
			s.numbers[row] = cell
		}
	}
	random := rand.New(rand.NewPCG(l.Seed, splitStream))
	Shuffle(random, s.Training)
	Shuffle(random, s.Validation)
	return s, nil
}
