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
	byChance, _ := agreeByChance(len(hashes), features, func(columns []int, every, _ int) (int, error) {
		if columns == nil {
			return countDistinct(hashes, every), nil
		}
		return countDistinct(hashesOf(columns), every), nil
	})
	if !byChance {
		return
	}
	copies := map[uint64]uint64{}
	for row, hash := range hashes {
		hashes[row] = mix(hash + copies[hash])
		copies[hash]++
	}
}

// A distinctCounter is [countDistinct] for the rows' hashes by some columns, or by all in use for nil.
// Beyond enough, any greater number will do.
type distinctCounter func(columns []int, every, enough int) (int, error)

// agreeByChance reports whether a tenth of the rows are repeats, and copying cannot be the reason:
// a twentieth of the others differ only in the label, or the features have too few values to do without.
func agreeByChance(rows int, features []int, count distinctCounter) (bool, error) {
	// A sample spares most tables the sorting of all their rows.
	const sampleRows = 1 << 15
	every := 1 + rows/sampleRows
	distinct, err := count(nil, every, 9*rows/10)
	if err != nil || 10*distinct > 9*rows || len(features) == 0 {
		return false, err
	}
	if without, err := count(features, every, 19*distinct/20); err != nil || 20*without <= 19*distinct {
		return err == nil, err
	}
	combinations := 1
	for _, column := range features {
		values, err := count([]int{column}, 1, rows/combinations)
		if combinations *= values; err != nil || combinations > rows {
			return false, err
		}
	}
	return true, nil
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
