package trees

import "github.com/gaggle/gaggle/internal/learn/trees/kernel"

// Folds is the number of parts that the rows fall into. Member m of an ensemble holds out fold m modulo Folds.
const Folds = 1 << (32 - kernel.FoldShift)

// Fold is the fold of a row with this hash of its content.
func Fold(hash, seed uint64) int { return int(rowKey(hash, seed) >> kernel.FoldShift) }

// rowKey is the source of every random choice about a row. The seed is mixed twice: the table draws
// its validation rows from the hash and a number mixed once, and must not take a whole fold for them.
func rowKey(hash, seed uint64) uint32 { return uint32(draw(hash^draw(seed, 0)) >> 32) }

// draw gives 64 random bits for a list of numbers, by the finaliser of SplitMix64.
func draw(seed uint64, path ...int) uint64 {
	mix := func(x uint64) uint64 {
		x += 0x9e3779b97f4a7c15
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		return x ^ x>>31
	}
	seed = mix(seed)
	for _, step := range path {
		seed = mix(seed + uint64(step))
	}
	return seed
}
