package table

import "slices"

// TellCopiesApart gives equal rows hashes of their own if they are separate cases that happen to
// agree, as in a table of a few categories. Held out together, a row's copies would leave training
// nothing about them but the rows that contradict them, and the best model would seem to be none.
// Rows that someone has copied keep their common hash, so that they cannot flatter a score.
//
// features are the columns in use beside the label, and hashesOf hashes every row by some of them.
// The set of hashes that results does not depend on the order of the rows.
func TellCopiesApart(hashes []uint64, features []int, hashesOf func(columns []int) []uint64) {
	if !agreeByChance(hashes, features, hashesOf) {
		return
	}
	copies := map[uint64]uint64{}
	for row, hash := range hashes {
		hashes[row] = mix(hash + copies[hash])
		copies[hash]++
	}
}

// agreeByChance reports whether a tenth of the rows are repeats, and copying cannot be the reason:
// a twentieth of the others differ only in the label, or the features have too few values to do without.
func agreeByChance(hashes []uint64, features []int, hashesOf func(columns []int) []uint64) bool {
	// A sample spares most tables the sorting of all their rows.
	const sampleRows = 1 << 15
	if 10*countDistinct(hashes, 1+len(hashes)/sampleRows) > 9*len(hashes) {
		return false
	}
	if 20*countDistinct(hashesOf(features), 1) <= 19*countDistinct(hashes, 1) {
		return true
	}
	combinations := 1
	for _, column := range features {
		if combinations *= countDistinct(hashesOf([]int{column}), 1); combinations > len(hashes) {
			return false
		}
	}
	return true
}

// countDistinct estimates from one hash in every, and is exact if that is 1.
func countDistinct(hashes []uint64, every int) int {
	sample := make([]uint64, 0, len(hashes)/every)
	for _, hash := range hashes {
		if hash%uint64(every) == 0 {
			sample = append(sample, hash)
		}
	}
	slices.Sort(sample)
	return every * len(slices.Compact(sample))
}
