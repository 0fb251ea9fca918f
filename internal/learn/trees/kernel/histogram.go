package kernel

// Reach is the number of rows that an index of 16 bits can name.
const Reach = 1 << 16

// Group is the number of columns that [Accumulate] takes at once.
const Group = 4

// Columns are the bins of a group of columns. Each is as long as any index could need, so that
// the loop checks no bounds.
type Columns [Group]*[Reach]uint8

// Cells are a group's parts of a histogram. They are as long as any bin could need, so neighbours overlap.
type Cells [Group]*[256]Sum

// Accumulate adds sums[i] to the cell of rows[i]'s bin, in each column. ahead is the distance in
// bytes to the bins that will be needed next, and only a hint.
func Accumulate(cells *Cells, columns *Columns, rows []uint16, sums []Sum, ahead int) {
	n := accumulateVector(cells, columns, rows, sums[:len(rows)], ahead)
	accumulateGo(cells, columns, rows[n:], sums[n:])
}

func accumulateGo(cells *Cells, columns *Columns, rows []uint16, sums []Sum) {
	a, b, c, d := cells[0], cells[1], cells[2], cells[3]
	binsA, binsB, binsC, binsD := columns[0], columns[1], columns[2], columns[3]
	_, _, _, _, _, _, _, _ = a[0], b[0], c[0], d[0], binsA[0], binsB[0], binsC[0], binsD[0]
	sums = sums[:len(rows)]
	for i, row := range rows {
		// All loads come before the stores, which the processor cannot tell from them in time.
		sum, binA, binB, binC, binD := sums[i], binsA[row], binsB[row], binsC[row], binsD[row]
		a[binA] += sum
		b[binB] += sum
		c[binC] += sum
		d[binD] += sum
	}
}
