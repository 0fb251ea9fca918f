package table

import (
	"math"
	"slices"
	"sort"
	"strconv"
)

// Unnamed describes cells without giving any of their values.
type Unnamed struct {
	Words, Numbers Variety
	// Traits counts the word cells that have each.
	Traits [traits]int
	// Digits counts the cells of whole numbers above 0 by their length.
	Digits map[int]int
}

// A Variety says how many different values some cells have.
type Variety struct{ Cells, Distinct int }

func (u *Unnamed) addWord(word string, cells int) {
	u.Words = Variety{u.Words.Cells + cells, u.Words.Distinct + 1}
	for t, has := range hasTrait {
		if has(word) {
			u.Traits[t] += cells
		}
	}
}

func (u *Unnamed) addNumber(value float64, cells int) {
	u.Numbers = Variety{u.Numbers.Cells + cells, u.Numbers.Distinct + 1}
	if value >= 1 && value == math.Trunc(value) {
		if u.Digits == nil {
			u.Digits = map[int]int{}
		}
		u.Digits[len(strconv.FormatFloat(value, 'f', 0, 64))] += cells
	}
}

func (u *Unnamed) cells() int { return u.Words.Cells + u.Numbers.Cells }

func (u *Unnamed) isSound() bool {
	return isRising(0, u.Words.Distinct, u.Words.Cells, maxSiteRows) && isRising(0, u.Numbers.Distinct, u.Numbers.Cells, maxSiteRows) &&
		all(u.Traits[:], func(cells int) bool { return isRising(0, cells, u.Words.Cells) })
}

func isRising(values ...int) bool { return slices.IsSorted(values) }

// withoutValues is what a site may tell of any column.
func (c *ColumnSummary) withoutValues() ColumnSummary {
	var u Unnamed
	for word, cells := range c.Words {
		u.addWord(word, cells)
	}
	for bits, cells := range c.Numbers {
		u.addNumber(math.Float64frombits(bits), cells<<c.Thinning)
	}
	// The numbers may be a sample, and the words may have been too many to tell apart.
	if u.Numbers = (Variety{c.NumberCells, c.distinct() - len(c.Words)}); c.isUnique() {
		u.Numbers.Distinct = c.NumberCells
	} else if c.Thinning > 0 {
		u.Numbers.Distinct = min(u.Numbers.Distinct, c.NumberCells-1)
	}
	return ColumnSummary{
		Missing: c.Missing, WordCells: c.WordCells, NumberCells: c.NumberCells, Lowest: c.Lowest, Highest: c.Highest,
		Fractional: c.Fractional, Rising: c.Rising, Padded: c.Padded, Dates: c.Dates, Unnamed: u,
	}
}

// sumUnnamed adds up what each site has of one column.
func sumUnnamed(parts []Unnamed) Unnamed {
	sum := Unnamed{Digits: map[int]int{}}
	var words, numbers []Variety
	for _, part := range parts {
		words, numbers = append(words, part.Words), append(numbers, part.Numbers)
		addCounts(sum.Digits, part.Digits)
		for t, cells := range part.Traits {
			sum.Traits[t] += cells
		}
	}
	sum.Words, sum.Numbers = sumVarieties(words), sumVarieties(numbers)
	return sum
}

// sumVarieties has to guess how many values the sites share, since none is named. It finds the size of
// a pool of equally likely values that would give the sites as many different ones as they have.
func sumVarieties(parts []Variety) (sum Variety) {
	most := 0
	for _, part := range parts {
		sum, most = Variety{sum.Cells + part.Cells, sum.Distinct + part.Distinct}, max(most, part.Distinct)
	}
	if sum.Distinct == sum.Cells || sum.Distinct == most {
		return sum
	}
	drawn := func(cells, pool int) float64 { return -float64(pool) * math.Expm1(-float64(cells)/float64(pool)) }
	pool := most + sort.Search(math.MaxInt32, func(more int) bool {
		expected := 0.0
		for _, part := range parts {
			expected += float64(drawn(part.Cells, most+more))
		}
		return expected+0.5 >= float64(sum.Distinct)
	})
	sum.Distinct = min(max(int(math.Round(drawn(sum.Cells, pool))), most), sum.Distinct)
	return sum
}
