package kernel

// A LeafSet has a bit for each leaf.
type LeafSet [32]uint8

// Add puts a leaf in the set.
func (s *LeafSet) Add(leaf uint8) { s[leaf/8] |= 1 << (leaf % 8) }

// PickRows lists the rows whose leaves are wanted, in the memory of room, which is as long as leaves.
func PickRows(room []uint16, leaves []uint8, wanted *LeafSet) []uint16 {
	first, n := pickRowsVector(room[:len(leaves)], leaves, wanted)
	return room[:pickRowsGo(room, leaves, wanted, first, n)]
}

// pickRowsGo goes on from the row first, after n were picked.
func pickRowsGo(picked []uint16, leaves []uint8, wanted *LeafSet, first, n int) int {
	for row := first; row < len(leaves); row++ {
		picked[n] = uint16(row)
		n += int(wanted[leaves[row]/8] >> (leaves[row] % 8) & 1)
	}
	return n
}
