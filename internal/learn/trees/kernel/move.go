package kernel

import "encoding/binary"

// A Move sends the rows of the leaf From to the leaf To if their bin in Column is one of
// Low, Low+1, ... Low+Span, counted modulo 256.
type Move struct {
	Column              uint32
	From, To, Low, Span uint8
}

// Tile is the number of rows that [MoveRows] takes at once at full speed.
const Tile = 256

// MoveRows makes the moves in order. leaves has a leaf for each row, and its length is a multiple
// of 8. A column's bins start stride bytes after those of the one before.
func MoveRows(leaves, bins []uint8, stride int, moves []Move) {
	if n := moveRowsVector(leaves, bins, stride, moves); n < len(leaves) {
		moveRowsGo(leaves[n:], bins[n:], stride, moves)
	}
}

// moveRowsGo holds eight rows in a word.
func moveRowsGo(leaves, bins []uint8, stride int, moves []Move) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for _, m := range moves {
		from, change := ones*uint64(m.From), uint64(m.From^m.To)
		low, span := ones*uint64(m.Low), ones*uint64(m.Span)
		column := bins[int(m.Column)*stride:][:len(leaves)]
		for i := 0; i+8 <= len(leaves); i += 8 {
			leaf, bin := binary.LittleEndian.Uint64(leaves[i:]), binary.LittleEndian.Uint64(column[i:])
			offset := ((bin | tops) - (low &^ tops)) ^ ((bin ^ ^low) & tops)
			// The top bit of each byte of these two holds the answer.
			within := span&^offset | ^(span^offset)&((span|tops)-(offset&^tops))
			elsewhere := ((leaf^from)&^tops + ^uint64(tops)) | (leaf ^ from)
			binary.LittleEndian.PutUint64(leaves[i:], leaf^(within&^elsewhere&tops)>>7*change)
		}
	}
}

// AddValues adds to each row's score the value of its leaf.
func AddValues(scores []float32, leaves []uint8, values *[256]float32) {
	for i, leaf := range leaves[:len(scores)] {
		scores[i] += values[leaf]
	}
}
