package sched

import "math"

// firstOutlierFactor is how many times larger or smaller than expected an answer may be at first.
const firstOutlierFactor = 4

// sizes are those of a job's counted answers to one form of task. They tell which answer stands out.
type sizes struct {
	byShard map[int]float64 // the latest of each
	latest  float64
	trend   float64 // the latest over its shard's one before
	factor  float64
}

func newSizes() *sizes {
	return &sizes{byShard: map[int]float64{}, trend: 1, factor: firstOutlierFactor}
}

func (s *sizes) add(shard int, size float64) {
	if trend := size / s.byShard[shard]; trend > 0 && !math.IsInf(trend, 0) {
		s.trend = trend
	}
	s.byShard[shard], s.latest = size, size
}

// outlier compares an answer with its shard's last one, as it was and as the others have moved
// since. A shard's first is compared with another shard's.
func (s *sizes) outlier(shard int, size float64) bool {
	near := func(expected float64) bool { return size <= s.factor*expected && expected <= s.factor*size }
	if before, known := s.byShard[shard]; known {
		return !near(before) && !near(before*s.trend)
	}
	return len(s.byShard) > 0 && !near(s.latest)
}

// widen follows an outlier that was right, so that a job of erratic answers pays for only a few.
func (s *sizes) widen() { s.factor *= 2 }
