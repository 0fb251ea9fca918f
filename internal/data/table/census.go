package table

import (
	"context"
	"errors"
	"math"
	"slices"
	"sort"
)

// keyOf gives numbers keys in the same order.
func keyOf(number float64) uint64 {
	if number < 0 {
		return ^math.Float64bits(number)
	}
	return math.Float64bits(number) | 1<<63
}

func numberOf(key uint64) float64 {
	if key < 1<<63 {
		return math.Float64frombits(^key)
	}
	return math.Float64frombits(key &^ (1 << 63))
}

// A stretch is a range of keys that some rows have. So many others are below it.
type stretch struct {
	first, last uint64
	below, rows int
}

func (s stretch) holds(place int) bool { return s.below <= place && place < s.below+s.rows }

// An exchange cuts each stretch that it asks about into 16, so any key is found in 16 of them.
const stretchParts = 16

func (s stretch) cuts() (cuts []uint64) {
	for part, width := uint64(1), (s.last-s.first)/stretchParts+1; part < stretchParts; part++ {
		cuts = append(cuts, s.first+part*width)
	}
	return cuts
}

// A census finds out how the keys of all sites' rows lie, from nothing but counts below bounds.
type census struct {
	*Agreement
	keys Keys
	// groups has the stretches of each, in rising order.
	groups [][]stretch
}

func (a *Agreement) newCensus(ctx context.Context, keys Keys, groups int) (*census, error) {
	c := &census{Agreement: a, keys: keys, groups: make([][]stretch, groups)}
	below, err := c.countBelow(ctx, make([][]uint64, groups), nil)
	for group := range below {
		if rows := below[group][0]; rows > 0 {
			c.groups[group] = []stretch{{0, math.MaxUint64, 0, rows}}
		}
	}
	return c, err
}

func (c *census) rows(group int) int {
	if n := len(c.groups[group]); n > 0 {
		return c.groups[group][n-1].below + c.groups[group][n-1].rows
	}
	return 0
}

// countBelow gives, for each group, its keys below each bound, and then all of them. each, if it
// is set, is shown every site's own [Answer.Counts].
func (c *census) countBelow(ctx context.Context, bounds [][]uint64, each func(site int, counts [][]int)) ([][]int, error) {
	below := make([][]int, len(bounds))
	for group := range below {
		below[group] = make([]int, len(bounds[group])+1)
	}
	return below, c.ask(ctx, Question{Counts: &CountsQuestion{c.keys, bounds}}, func(site int, answer *Answer) bool {
		if !slices.EqualFunc(answer.Counts, below, func(own, total []int) bool { return len(own) == len(total) && areCounts(own) }) {
			return false
		}
		for group, counts := range answer.Counts {
			sum := 0
			for i, count := range counts {
				sum += count
				below[group][i] += sum
			}
		}
		if each != nil {
			each(site, answer.Counts)
		}
		return true
	})
}

func areCounts(counts []int) bool {
	return all(counts, func(count int) bool { return isRising(0, count, maxSiteRows) })
}

// mostStretches bounds one exchange.
const mostStretches = 1 << 15

// narrow cuts up stretches for as long as any is worth it. It gives up if too many are.
func (c *census) narrow(ctx context.Context, worth func(group int, s stretch) bool) (complete bool, err error) {
	for {
		bounds, asked := make([][]uint64, len(c.groups)), 0
		for group, stretches := range c.groups {
			for _, s := range stretches {
				if s.first < s.last && worth(group, s) {
					bounds[group], asked = append(bounds[group], s.cuts()...), asked+1
				}
			}
		}
		if asked == 0 || asked > mostStretches {
			return asked == 0, nil
		}
		below, err := c.countBelow(ctx, bounds, nil)
		if err != nil {
			return false, err
		}
		for group := range c.groups {
			if c.groups[group], err = refined(c.groups[group], bounds[group], below[group]); err != nil {
				return false, err
			}
		}
	}
}

var errContradiction = errors.New("the sites' answers about their rows contradict each other")

// refined cuts stretches at the bounds, which have so many keys below them.
func refined(stretches []stretch, bounds []uint64, below []int) (finer []stretch, _ error) {
	for _, rest := range stretches {
		for ; len(bounds) > 0 && bounds[0] <= rest.last; bounds, below = bounds[1:], below[1:] {
			rows := below[0] - rest.below
			if rows < 0 || rows > rest.rows {
				return nil, errContradiction
			} else if rows > 0 {
				finer = append(finer, stretch{rest.first, bounds[0] - 1, rest.below, rows})
			}
			rest = stretch{bounds[0], rest.last, below[0], rest.rows - rows}
		}
		if rest.rows > 0 {
			finer = append(finer, rest)
		}
	}
	return finer, nil
}

// holding is the stretch with a group's key in this place, from 0.
func (c *census) holding(group, place int) stretch {
	stretches := c.groups[group]
	return stretches[sort.Search(len(stretches)-1, func(i int) bool { return stretches[i+1].below > place })]
}

// rankedColumn is [ranked] for a census of one column of numbers.
type rankedColumn struct {
	ctx context.Context
	*census
}

func (r rankedColumn) at(places ...int) (values []float64, err error) {
	_, err = r.narrow(r.ctx, func(_ int, s stretch) bool { return slices.ContainsFunc(places, s.holds) })
	for _, place := range places {
		values = append(values, numberOf(r.holding(0, place).first))
	}
	return values, err
}

func (r rankedColumn) below(bounds ...float64) ([]int, error) {
	keys := make([]uint64, len(bounds))
	for i, bound := range bounds {
		keys[i] = keyOf(bound)
	}
	below, err := r.countBelow(r.ctx, [][]uint64{keys}, nil)
	return below[0], err
}
