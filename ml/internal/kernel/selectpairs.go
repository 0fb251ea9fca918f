package kernel

// A pair names a hidden unit and a row of a block, as unit<<8 | row. A list of
// pairs is made of groups that share their unit. Groups are filled up with a
// spare row that lies after the block's last, and which the caller keeps zero.
const (
	PairGroup    = 8
	MaxPairUnits = 1 << 24
	pairRowBits  = 8
	pairRowMask  = 1<<pairRowBits - 1
)

// PairUnit is a pair's unit.
func PairUnit(pair uint32) int { return int(pair >> pairRowBits) }

// PairsRoom is the room that SelectPairs needs for its list.
func PairsRoom(units, rows int) int { return units*rows + 2*PairGroup }

// SelectPairs lists in room the pairs whose sign is above 1. signs has a row
// for each unit in doubts, and its stride, at most 224, is the spare row's
// number. rows is a whole number of panels. doubts marks each unit that has a
// sign from −1 to 1, and doubt says whether there is such a unit.
func (s *Set) SelectPairs(room []uint32, doubts []bool, signs Matrix[float32], rows int) (pairs []uint32, doubt bool) {
	signs.holds(len(doubts), rows)
	_ = room[PairsRoom(len(doubts), rows)-1]
	count, doubt := s.selectPairs(room, doubts, signs.Data, signs.Stride, rows)
	return room[:count], doubt
}

func selectPairsGo(pairs []uint32, doubts []bool, signs []float32, stride, rows int) (count int, doubt bool) {
	for unit := range doubts {
		doubts[unit] = false
		for row, sign := range signs[unit*stride:][:rows] {
			// Storing every pair and counting some needs no branch to predict.
			pairs[count] = uint32(unit<<pairRowBits | row)
			above := 0
			if sign > 1 {
				above = 1
			}
			count += above
			if sign*sign <= 1 {
				doubts[unit], doubt = true, true
			}
		}
		for ; count%PairGroup != 0; count++ {
			pairs[count] = uint32(unit<<pairRowBits | stride)
		}
	}
	return count, doubt
}
