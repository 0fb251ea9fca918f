package trees

import (
	"math"
	"sync"

	"github.com/gaggle/gaggle/internal/learn/trees/kernel"
)

const (
	// lossUnit is what a loss of 1 becomes as a whole number, and maxLoss is the most that a row counts.
	lossUnit, maxLoss = 1 << 26, 16
)

// A measure says how the scores stand at the start of a round.
type measure struct {
	// loss is summed over the rows that each member holds out. Squared errors count as shares of
	// the square of the round's bound.
	loss int
	// bound is the largest error in a numeric target.
	bound float32
}

func (m *measure) add(other measure) { m.loss, m.bound = m.loss+other.loss, max(m.bound, other.bound) }

func (m *measure) count(loss float64) {
	if !(loss < maxLoss) {
		loss = maxLoss
	}
	m.loss += int(max(loss, 0) * lossUnit)
}

// measure also prepares the round's probabilities.
func (s *state) measure(c crew) measure {
	if s.measured != nil {
		return *s.measured
	}
	members := s.plan.Members
	if s.plan.Classes > 2 {
		s.shifts, s.factors = resized(s.shifts, members*s.rows), resized(s.factors, members*s.rows)
	}
	var mu sync.Mutex
	s.measured = new(measure)
	c.each(members*chunks(s.rows), func(piece int, scratch *scratch) {
		member := piece % members
		first, end := chunk(piece/members, s.rows)
		var m measure
		switch heldOut := s.heldOutRows(member, first, end, scratch); {
		case s.plan.Classes > 2:
			m = s.measureClasses(member, first, end, heldOut, scratch)
		case s.plan.Classes > 0:
			m = s.measureOdds(member, first, heldOut, scratch)
		default:
			m = s.measureErrors(member, first, end, heldOut)
		}
		mu.Lock()
		defer mu.Unlock()
		s.measured.add(m)
	})
	return *s.measured
}

// heldOutRows counts from first.
func (s *state) heldOutRows(member, first, end int, scratch *scratch) []uint16 {
	if !s.plan.holdOut {
		return nil
	}
	fold, n := s.plan.heldOut(member), 0
	for row, key := range s.keys[first:end] {
		scratch.picked[n] = uint16(row)
		n += oneIf(key>>kernel.FoldShift == fold)
	}
	return scratch.picked[:n]
}

func (s *state) measureErrors(member, first, end int, heldOut []uint16) (m measure) {
	scores, targets := s.scoresOf(member)[first:end], s.targets[first:end]
	// Without their sign, the bits of floats are in the order of their sizes.
	var largest uint32
	for row, score := range scores {
		largest = max(largest, math.Float32bits(score-targets[row])&math.MaxInt32)
	}
	m.bound = math.Float32frombits(min(largest, math.Float32bits(maxValue)))
	for _, row := range heldOut {
		share := float64(scores[row]-targets[row]) / float64(s.bound)
		m.count(share * share)
	}
	return m
}

func (s *state) measureOdds(member, first int, heldOut []uint16, scratch *scratch) (m measure) {
	scores, right := s.scoresOf(member)[first:], scratch.floats[:len(heldOut)]
	for i, row := range heldOut {
		right[i] = scores[row] * float32(2*oneIf(s.targets[first+int(row)] == 1)-1)
	}
	kernel.Logistic(right, right)
	for _, probability := range right {
		m.count(-kernel.Log(float64(probability)))
	}
	return m
}

func (s *state) measureClasses(member, first, end int, heldOut []uint16, scratch *scratch) (m measure) {
	classes, buffer := s.plan.Classes, scratch.floats[:end-first]
	scoresOf := func(class int) []float32 { return s.scoresOf(member*classes + class)[first:end] }
	shifts, factors := s.shifts[member*s.rows:][first:end], s.factors[member*s.rows:][first:end]
	copy(shifts, scoresOf(0))
	for class := 1; class < classes; class++ {
		for row, score := range scoresOf(class) {
			shifts[row] = max(shifts[row], score)
		}
	}
	clear(factors)
	for class := range classes {
		powers(buffer, scoresOf(class), shifts)
		for row, power := range buffer {
			factors[row] += power
		}
	}
	for _, row := range heldOut {
		if class := s.targets[first+int(row)]; class >= 0 && class < float32(classes) {
			m.count(kernel.Log(float64(factors[row])) + float64(shifts[row]-scoresOf(int(class))[row]))
		}
	}
	for row, sum := range factors {
		factors[row] = 1 / sum
	}
	return m
}
