package table

import (
	"cmp"
	"errors"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/grid"
)

// mix is the last step of SplitMix64, in which each bit of x reaches every bit of the result.
// Models depend on it, so it never changes.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// HashNumbers is the [Row.Hash] of a row of a folder's shard, whose columns have a fixed order.
func HashNumbers(seed uint64, cells []float64) uint64 {
	hash := mix(seed)
	for _, cell := range cells {
		hash = mix(hash ^ numberBits(cell))
	}
	return hash
}

func numberBits(cell float64) uint64 {
	if cell == 0 {
		return 0 // -0 is the same value.
	}
	return math.Float64bits(cell)
}

// hashRows returns each row's [Row.Hash] over some columns. A word counts by its text, since its
// code depends on the order of the rows.
func (t *Table) hashRows(seed uint64, columns []int) []uint64 {
	if t.Header != nil {
		slices.SortStableFunc(columns, func(a, b int) int { return strings.Compare(t.Header[a], t.Header[b]) })
	}
	words := make([][]uint64, t.Width)
	for _, column := range columns {
		for _, word := range t.dictionaries[column].words {
			hash := fnv.New64a()
			hash.Write([]byte(word))
			words[column] = append(words[column], hash.Sum64())
		}
	}
	hashes := make([]uint64, t.Rows)
	for index, row := range t.cells.All() {
		hash := mix(seed)
		for _, column := range columns {
			bits := numberBits(row[column])
			if cell := row[column]; !grid.IsNumber(cell) && grid.Code(cell) >= 0 {
				bits = words[column][grid.Code(cell)]
			}
			hash = mix(hash ^ bits)
		}
		hashes[index] = hash
	}
	return hashes
}

// A ticket is a row's place in the draw. Low numbers are held out.
type ticket struct {
	number uint64
	row    int32
}

func byNumber(a, b ticket) int { return cmp.Compare(a.number, b.number) }

// SplitByHash is [Stratify] for rows that are known by their hashes, so that neither result depends
// on their order. A row is held out if a number made from its hash lies in the lowest share of all
// numbers, which can be decided wherever the row is. Equal rows thus stay together, and cannot
// flatter the score. Chance would be too coarse in two cases: a rare class gives exactly its share,
// and the copies of a very common row are drawn one by one.
//
// stream tells apart the draws that are made from the same hashes.
func SplitByHash(hashes []uint64, classes []int32, share float64, stream uint64) (kept, held []int32, err error) {
	groups := drawTickets(hashes, classes, stream)
	kept = make([]int32, 0, len(classes))
	for _, group := range groups {
		if share > 0 && numberCopies(group) {
			slices.SortFunc(group, byNumber)
		}
		below, _ := slices.BinarySearchFunc(group, ticket{number: shareOfTickets(share)}, byNumber)
		take := heldOf(len(group), below, share, len(held))
		held, kept = appendRows(held, group[:take]), appendRows(kept, group[take:])
	}
	if share > 0 && len(held) == 0 {
		return nil, nil, errTooFewToHoldOut
	}
	return kept, held, nil
}

func appendRows(rows []int32, tickets []ticket) []int32 {
	for _, drawn := range tickets {
		rows = append(rows, drawn.row)
	}
	return rows
}

// shareOfTickets is the number that a share of all numbers are below.
func shareOfTickets(share float64) uint64 { return uint64(share*(1<<63)) << 1 }

// heldOf is how many of a class's rows are held out, if so many of its tickets are below
// [shareOfTickets] and the classes before it have given so many.
func heldOf(rows, below int, share float64, heldBefore int) int {
	const rareRows = 50
	take := below
	if rows < rareRows {
		take = int(math.Round(share * float64(rows)))
	}
	if share > 0 && heldBefore == 0 {
		take = max(take, 1)
	}
	return max(0, min(take, rows-1))
}

// drawTickets gives each class its sorted tickets. Rows of a class below 0 get none.
func drawTickets(hashes []uint64, classes []int32, stream uint64) [][]ticket {
	var sizes []int
	for _, class := range classes {
		for int(class) >= len(sizes) {
			sizes = append(sizes, 0)
		}
		if class >= 0 {
			sizes[class]++
		}
	}
	groups := make([][]ticket, len(sizes))
	for class, size := range sizes {
		groups[class] = make([]ticket, 0, size)
	}
	for row, class := range classes {
		if class >= 0 {
			groups[class] = append(groups[class], ticket{mix(hashes[row] ^ mix(stream)), int32(row)})
		}
	}
	for _, group := range groups {
		slices.SortFunc(group, byNumber)
	}
	return groups
}

var errTooFewToHoldOut = errors.New("there are too few rows to hold any out, as no class has two")

// numberCopies gives equal rows tickets of their own, if they are over a hundredth of the sorted
// group or if the group has few different rows. Held out together, they would take with them
// something that training cannot learn from other rows.
func numberCopies(sorted []ticket) (changed bool) {
	distinct, every := 0, ticketSample(len(sorted))
	for i := range sorted {
		if (i == 0 || sorted[i].number != sorted[i-1].number) && sorted[i].number%uint64(every) == 0 {
			distinct += every
		}
	}
	for first, end := 0, 0; first < len(sorted); first = end {
		for end < len(sorted) && sorted[end].number == sorted[first].number {
			end++
		}
		if copies := end - first; copies >= fewestNumbered(len(sorted), distinct) {
			for i := range copies {
				sorted[first+i].number = mix(sorted[first+i].number + uint64(i))
			}
			changed = true
		}
	}
	return changed
}

// ticketSample is the n for which one number in n tells how many different ones a class's tickets have.
func ticketSample(rows int) int { return 1 + rows>>10 }

// fewDistinct is the most different rows with which a class has few.
func fewDistinct(rows int) int { return rows / 4 }

// fewestNumbered is the fewest copies that [numberCopies] tells apart in a class.
func fewestNumbered(rows, distinct int) int {
	if distinct <= fewDistinct(rows) {
		return 2
	}
	return max(2, rows/100+1)
}
