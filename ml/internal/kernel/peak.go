package kernel

import (
	"runtime"
	"time"
)

// peakChains is enough independent sums to hide the latency of two FMA units.
const peakChains = 12

// PeakFLOPS measures the float64 operations a second that one core does when
// it only multiplies and adds. It takes the best of many short runs, so that
// some of them are undisturbed.
func (s *Set) PeakFLOPS() float64 {
	const runs, steps = 40, 1 << 19
	best := 0.0
	for range runs {
		start := time.Now()
		s.peak(steps)
		// A coarse clock may not have moved.
		if elapsed := time.Since(start); elapsed > 0 {
			best = max(best, float64(2*peakChains*s.peakLanes)*steps/elapsed.Seconds())
		}
	}
	return best
}

func peakGo(steps int) {
	// Each sum starts elsewhere and feeds its own product, or the compiler would share the work.
	factor := 1 / float64(steps)
	a, b, c, d, e, f, g, h, i, j, k, l := 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12.
	for range steps {
		a, b, c, d = a*factor+factor, b*factor+factor, c*factor+factor, d*factor+factor
		e, f, g, h = e*factor+factor, f*factor+factor, g*factor+factor, h*factor+factor
		i, j, k, l = i*factor+factor, j*factor+factor, k*factor+factor, l*factor+factor
	}
	runtime.KeepAlive(a + b + c + d + e + f + g + h + i + j + k + l)
}
