package table

import "github.com/gaggle/gaggle/internal/data/text"

// A vocabulary finds a label or a text value: one that is a number in any spelling, and a word
// in any case, since a spreadsheet saves True as TRUE.
type vocabulary struct {
	words    nameIndex
	byNumber map[float64]int
	// spelled says that only their spellings tell some numbers apart, as with 3.1 and 3.10.
	spelled bool
}

func newVocabulary(values []string) vocabulary {
	if len(values) == 0 {
		return vocabulary{}
	}
	v := vocabulary{words: newNameIndex(values), byNumber: map[float64]int{}}
	for i, value := range values {
		if number, ok := new(text.Numbers).Parse([]byte(value)); ok {
			_, twice := v.byNumber[number]
			if v.spelled = v.spelled || twice; !twice || value == text.FormatNumber(number) {
				v.byNumber[number] = i
			}
		}
	}
	return v
}

// A nameIndex finds a name as it is, and failing that without regard to case and spacing.
type nameIndex struct{ exact, folded map[string]int }

func newNameIndex(names []string) nameIndex {
	index := nameIndex{indexOf(names), map[string]int{}}
	for i, name := range names {
		if _, taken := index.folded[text.Fold(name)]; taken {
			i = -1
		}
		index.folded[text.Fold(name)] = i
	}
	return index
}

// findName is find for a header, whose first name may have gained or lost a #.
func (n nameIndex) findName(name string) int {
	for _, spelling := range []string{name, "# " + name, text.FoldName(name)} {
		if i := n.find(spelling); i >= 0 {
			return i
		}
	}
	return -1
}

// find returns -1 for a name that is none of them, or could be two.
func (n nameIndex) find(name string) int {
	if i, ok := n.exact[name]; ok {
		return i
	}
	if i, ok := n.folded[text.Fold(name)]; ok {
		return i
	}
	return -1
}
