package kernel

// PairGroup is how many pairs the kernels take at a time.
const PairGroup = 8

// Pairs lists pairs of a hidden unit and a row of a band, in groups that share
// their unit. Groups are filled up with a spare row that lies after the band's
// last, and which the caller keeps zero.
type Pairs struct {
	Rows  []uint8 // one for each pair
	Units []int32 // one for each group, rising
}

// MaxPairRows is the most rows in a band.
const MaxPairRows = 128

// PairsRoom is the room that SelectPairs needs for a list's Rows and Units.
func PairsRoom(units, rows int) (forRows, forUnits int) {
	return units*rows + 2*PairGroup, (units*rows + MaxPairRows) / PairGroup
}

// SelectPairs lists the pairs whose sign is above 1, within the capacity of
// pairs. signs has a row for each of units, and its stride is the spare row's
// number. rows is a whole number of panels. doubts marks each of units that has
// a sign from −1 to 1, and doubt says whether there is such a unit.
func (s *Set) SelectPairs(pairs *Pairs, units []int32, doubts []bool, signs Matrix[float32], rows int) (doubt bool) {
	signs.holds(len(units), rows)
	forRows, forUnits := PairsRoom(len(units), rows)
	count, doubt := s.selectPairs(pairs.Rows[:forRows], pairs.Units[:forUnits], units, doubts[:len(units)], signs.Data, signs.Stride, rows)
	pairs.Rows, pairs.Units = pairs.Rows[:count], pairs.Units[:count/PairGroup]
	return doubt
}

func selectPairsGo(pairRows []uint8, pairUnits, units []int32, doubts []bool, signs []float32, stride, rows int) (count int, doubt bool) {
	for i, unit := range units {
		doubts[i] = false
		group := count / PairGroup
		for row, sign := range signs[i*stride:][:rows] {
			// Storing every row and counting some needs no branch to predict.
			pairRows[count] = uint8(row)
			above := 0
			if sign > 1 {
				above = 1
			}
			count += above
			if sign*sign <= 1 {
				doubts[i], doubt = true, true
			}
		}
		for ; count%PairGroup != 0; count++ {
			pairRows[count] = uint8(stride)
		}
		for ; group < count/PairGroup; group++ {
			pairUnits[group] = unit
		}
	}
	return count, doubt
}

// unitsUsed is one more than the highest unit. The list may not be empty.
func (p *Pairs) unitsUsed() int { return int(p.Units[len(p.Rows)/PairGroup-1]) + 1 }
