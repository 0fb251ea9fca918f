package mlp

import (
	"math/bits"
	"math/rand/v2"
)

// A purpose keeps apart the random streams of one seed.
type purpose uint64

const (
	forWeights purpose = iota + 1
	forTraining
	forNoise
)

// A stream is a source of random numbers. It rests only on the PCG algorithm,
// so that nodes built by different Go releases draw the same numbers.
type stream struct{ source rand.PCG }

func newStream(seed uint64, use purpose, round, shard, network uint64) stream {
	state := scramble(seed)
	for _, part := range [...]uint64{uint64(use), round, shard, network} {
		state = scramble(state ^ part)
	}
	var s stream
	s.source.Seed(state, scramble(state))
	return s
}

// scramble is a step of SplitMix64: near inputs give unrelated outputs.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// signed is uniform between -1 and 1.
func (s *stream) signed() float32 { return float32(int32(s.source.Uint64()>>32)) / (1 << 31) }

// bell has a mean of 0, a standard deviation of 1 and nearly the normal distribution.
func (s *stream) bell() float32 { return s.signed() + s.signed() + s.signed() }

// below is uniform from 0 to n-1.
func (s *stream) below(n int) int {
	high, _ := bits.Mul64(s.source.Uint64(), uint64(n))
	return int(high)
}

// permute fills order with a random permutation of its indices.
func (s *stream) permute(order []int32) {
	for i := range order {
		j := s.below(i + 1)
		order[i] = order[j]
		order[j] = int32(i)
	}
}
