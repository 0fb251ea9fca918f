package table

import (
	"fmt"
	"math"
	"strings"

	"github.com/gaggle/gaggle/internal/data/grid"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Spelling is a number with so many zeros that its value does not need: before a whole number, or after a fraction.
type Spelling struct {
	Value float64
	Zeros uint8
}

func (s Spelling) isWhole() bool { return s.Value == math.Trunc(s.Value) }

func (s Spelling) String() string {
	zeros := strings.Repeat("0", int(s.Zeros))
	if s.isWhole() {
		return zeros + text.FormatNumber(s.Value)
	}
	return text.FormatNumber(s.Value) + zeros
}

// spellingsOf lists those that have at least so many of the label's cells, in the order of their first
// rows. It leaves out the fractions of a label with too many numbers for their zeros to have been noted.
func (t *Table) spellingsOf(column, least int) (spellings []Spelling) {
	d, cells := &t.dictionaries[column], map[Spelling]int{}
	for row, cell := range t.cells.Column(column) {
		spelling := Spelling{cell, d.zeros.at(row)}
		if !grid.IsNumber(cell) || !spelling.isWhole() && len(d.spellings) > maxVersions {
			continue
		}
		if cells[spelling]++; cells[spelling] == least {
			spellings = append(spellings, spelling)
		}
	}
	return spellings
}

// classMends keep apart the labels 01 and 1, or 3.1 and 3.10, and keep 3.10 beside 3.9 as it is spelled.
// Zeros that only pad all labels to one length make no difference.
func (s *Summary) classMends(column int, spellings []Spelling) (mends []Mend, notes []string) {
	seen, decimals := map[float64]string{}, map[int]bool{}
	kind, trailing := keepLeadingZeros, false
	for _, spelling := range spellings {
		own := spelling.String()
		if _, fraction, ok := strings.Cut(own, "."); ok {
			decimals[len(fraction)], kind, trailing = true, keepAllZeros, trailing || spelling.Zeros > 0
		}
		if twin, ok := seen[spelling.Value]; ok && twin != own && notes == nil {
			notes = []string{fmt.Sprintf("%s: in %s, %s and %s count as different classes", s.Name, s.Column(column), text.Quote(min(twin, own)), text.Quote(max(twin, own)))}
		}
		seen[spelling.Value] = own
	}
	if notes != nil || trailing && len(decimals) > 1 {
		mends = []Mend{{column, kind}}
	}
	return mends, notes
}
