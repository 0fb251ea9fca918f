package text

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A head is what lies above a table's first row.
type head struct {
	names  []string // nil without a header
	width  int
	padded int      // the width with the empty cells that end every row
	above  int      // the line on which the last title or the header starts, or 0
	titles []record // lines that are neither header nor row
	unsure bool     // the header could be a row
}

// findHead tells titles, the header and rows apart. comment is the last comment above the
// sample, where NumPy puts its header.
func findHead(s sample, comment []string, options Options) head {
	h := head{padded: s.width}
	for _, r := range s.records {
		if len(r.cells) == s.width {
			h.width = max(h.width, filled(r.cells))
		}
	}
	wordless := false // a title so far could be a damaged row, so a doubtful header will not do
	for i, r := range s.records {
		body := s.records[i+1:]
		if h.isAboveHeader(r, body, options) {
			continue
		}
		if names, sure := h.asHeader(r, body, options); names != nil && (sure || !wordless) {
			h.names, h.width, h.above, h.titles, h.unsure = names, max(filled(names), h.width), r.line, s.records[:i], !sure
			if sure && matching(names, options.Names) > 0 && len(names) < s.width {
				h.width = filled(names)
			}
			return h
		}
		words, numbers := countKinds(r.cells)
		if !r.hash && h.fits(r) && 2*(words+numbers) > h.width {
			break
		}
		wordless = wordless || words == 0
	}

	// With no header to end them, only lines that cannot be damaged rows count as titles.
	for len(s.records) > 1 && h.isLoneTitle(s.records[0], s.records[1:], options) {
		h.above, h.titles, s.records = s.records[0].line, append(h.titles, s.records[0]), s.records[1:]
	}
	if len(comment) == h.width && !options.NumbersOnly && len(h.titles) == 0 {
		if names, sure := h.asHeader(record{cells: comment}, s.records, options); sure && s.separator != ' ' {
			h.names = names
			if !options.AsReleased && startsName(names[0], s.records) {
				h.names = slices.Concat([]string{"# " + names[0]}, names[1:])
			}
		}
	}
	return h
}

// isAboveHeader recognises a title that has enough cells to pass for the header, by a better
// header below it. A line of units under the header is no better.
func (h *head) isAboveHeader(r record, below []record, options Options) bool {
	const mostTitles = 8
	words, numbers := countKinds(r.cells)
	if words == 0 {
		return false
	}
	for i, next := range below[:min(max(len(below)-1, 0), mostTitles)] {
		nextWords, nextNumbers := countKinds(next.cells)
		if nextNumbers > 0 && filled(next.cells) >= h.width {
			return false
		}
		if nextNumbers > 0 || slices.Equal(r.cells, next.cells) {
			continue
		}
		if _, sure := h.asHeader(next, below[i+1:], options); sure {
			if known, nextKnown := matching(r.cells, options.Names), matching(next.cells, options.Names); known != nextKnown {
				return nextKnown > known
			}
			setApart := next.line > r.line+i+1 && below[i+1].line == next.line+1
			return setApart || filled(r.cells) < filled(next.cells) && words+numbers < nextWords
		}
	}
	return false
}

func (h *head) fits(r record) bool { return len(r.cells) >= h.width && filled(r.cells) <= h.padded }

func (h *head) isLoneTitle(r record, body []record, options Options) bool {
	words, numbers := countKinds(r.cells)
	if r.hash && !h.fits(r) {
		return true
	}
	if words > 1 && numbers == 0 && !h.fits(r) && isNumberColumn(body, 0) {
		return true
	}
	if h.width < 2 || words != 1 || numbers > 0 || filled(r.cells) != 1 || !strings.ContainsFunc(r.cells[0], unicode.IsLetter) {
		return false
	}
	return len(r.cells) == 1 && (options.NumbersOnly || !strings.ContainsAny(r.cells[0], `";`+"\t")) || isNumberColumn(body, 0)
}

// asHeader returns the names of the columns if r is the header.
func (h *head) asHeader(r record, body []record, options Options) (names []string, sure bool) {
	names = r.cells
	words, numbers := countKinds(names)
	known := matching(names, options.Names)
	switch {
	case len(names) == h.width-1 && len(names) > 1 && numbers == 0 && !options.NumbersOnly && hasRowNames(body) &&
		!slices.ContainsFunc(body, func(r record) bool { return len(r.cells) != h.padded }):
		// R leaves out the header cell above its row names.
		names = append([]string{""}, names...)
	case known > 0 && known == len(options.Names) && options.Complete && (words > 0 || countsUp(names)):
		return names, words > 0
	case !h.fits(r), h.width > 2 && 2*(words+numbers) <= h.width && known == 0:
		return nil, false
	case h.width == 2 && filled(names) == 1:
		return nil, false
	}
	if known > 0 && words > 0 && (!options.Complete || 2*known >= len(options.Names)) && !recurs(onlyKnown(names, options), body, names) {
		return names, true
	}
	if isHeader, sure := looksLikeHeader(names, body, options); isHeader {
		return names, sure
	}
	if !options.AsReleased && !options.NumbersOnly && (namesYears(names, body) || hasNumberName(names, options)) {
		return names, false
	}
	return nil, false
}

func looksLikeHeader(names []string, body []record, options Options) (isHeader, sure bool) {
	// A header shows where words stand above columns of numbers.
	var aboveNumbers []string
	for column, name := range names {
		if options.NumbersOnly || isNumberColumn(body, column) {
			aboveNumbers = append(aboveNumbers, name)
		}
	}
	words, numbers := countKinds(aboveNumbers)
	// Inf is a cell in a row that has numbers or nothing else there, and otherwise a name like any other.
	others, _ := countKinds(slices.DeleteFunc(slices.Clone(aboveNumbers), IsInfinite))
	if others < words && (others == 0 || numbers > 0) {
		return false, false
	}
	if !options.NumbersOnly && words < 2 && (recurs(names, body, names) || options.IsValue != nil && slices.ContainsFunc(names, options.IsValue)) {
		return false, false
	}
	if words > numbers {
		return true, true
	}

	allWords, allNumbers := countKinds(names)
	if allNumbers == 0 {
		return allWords > 0, false
	}
	return namesAreNumbered(names, body, options), false
}

// namesAreNumbered recognises a header that has numbers for names: pandas counts columns from 0,
// and people use years or wavelengths. A row can look the same, so something else must speak for it.
func namesAreNumbered(names []string, body []record, options Options) bool {
	var series []float64
	oddWord := false
	for column, name := range names {
		if value, ok := new(Numbers).Parse([]byte(name)); ok {
			series = append(series, value)
		} else if !IsMissing([]byte(name)) {
			cells := columnOf(body, column)
			oddWord = oddWord || options.NumbersOnly || isNumberColumn(body, column) || len(cells) > 0 && 4*distinct(cells) <= len(cells)
		}
	}
	n, even := len(series), true
	for i := 1; i < n; i++ {
		if series[i] <= series[i-1] {
			return false
		}
		even = even && series[i]-series[i-1] == series[1]-series[0]
	}
	counts := even && series[0] == 0 && series[n-1] == float64(n-1)
	years := series[0] >= 1900 && series[n-1] <= 2100
	switch {
	case options.NumbersOnly:
		return oddWord && n >= 3 && even && series[0] <= 1 && series[1]-series[0] == 1 && !IsNumber(names[len(names)-1])
	case oddWord:
		return n >= 6 || even && (n >= 3 || n == 2 && (years || counts))
	case !counts || options.Complete && len(body) == 0:
		return false
	case names[0] == "":
		return n >= 2 && isNumberColumn(body, 0)
	}
	return n == len(names) && (n >= 6 || n >= 3 && hasFractions(body))
}

// namesYears recognises years in a row, rising or falling by even steps, above columns that hold no years.
func namesYears(names []string, body []record) bool {
	yearOf := func(cell string) int {
		if year, err := strconv.Atoi(cell); err == nil && year >= 1900 && year <= 2100 {
			return year
		}
		return 0
	}
	var years []int
	for column, name := range names {
		if !IsNumber(name) {
			continue
		}
		cells := columnOf(body, column)
		if yearOf(name) == 0 || 4*len(slices.DeleteFunc(cells, func(cell string) bool { return yearOf(cell) == 0 })) > len(body) {
			return false
		}
		years = append(years, yearOf(name))
	}
	for i := 1; i < len(years); i++ {
		if step := years[i] - years[i-1]; step != years[1]-years[0] || step == 0 || max(step, -step) > 10 {
			return false
		}
	}
	return len(years) > 1 && len(body) > 1
}

func hasNumberName(names []string, options Options) bool {
	position, err := strconv.Atoi(options.NumberName)
	return options.NumberName != "" && (err != nil || position > len(names)) && slices.Contains(names, options.NumberName)
}

// countKinds counts the words and the numbers among cells.
func countKinds(cells []string) (words, numbers int) {
	for _, cell := range cells {
		if IsNumber(cell) {
			numbers++
		} else if !IsMissing([]byte(cell)) {
			words++
		}
	}
	return words, numbers
}

func columnOf(body []record, column int) []string {
	var cells []string
	for _, r := range body {
		if column < len(r.cells) {
			cells = append(cells, r.cells[column])
		}
	}
	return cells
}

func isNumberColumn(body []record, column int) bool {
	words, numbers := countKinds(columnOf(body[:min(len(body), 32)], column))
	return numbers > words
}

func hasFractions(body []record) bool {
	return slices.ContainsFunc(body, func(r record) bool {
		return slices.ContainsFunc(r.cells, func(cell string) bool {
			value, ok := new(Numbers).Parse([]byte(cell))
			return ok && value != float64(int64(value))
		})
	})
}

func hasRowNames(body []record) bool {
	return len(body) > 1 && distinct(columnOf(body, 0)) == len(body)
}

func distinct(cells []string) int { return len(slices.Compact(slices.Sorted(slices.Values(cells)))) }

// onlyKnown blanks the names that were not expected, which may well be values too, as "a" and "b" are.
func onlyKnown(names []string, options Options) []string {
	expected := make(map[string]bool, len(options.Names))
	for _, name := range options.Names {
		expected[FoldName(name)] = true
	}
	known := make([]string, len(names))
	for column, name := range names {
		if expected[FoldName(name)] {
			known[column] = name
		}
	}
	return known
}

// recurs reports whether a word among names is also a value further down its column,
// other than in a repeat of the whole header.
func recurs(names []string, body []record, header []string) bool {
	return slices.ContainsFunc(body, func(r record) bool {
		if slices.Equal(r.cells, header) {
			return false
		}
		for column, cell := range r.cells[:min(len(r.cells), len(names))] {
			if cell == names[column] && cell != "" && !IsNumber(cell) {
				return true
			}
		}
		return false
	})
}

// countsUp reports whether the numbers among cells are whole and rise by one.
func countsUp(cells []string) bool {
	previous, started := 0, false
	for _, cell := range cells {
		if !IsNumber(cell) {
			continue
		}
		n, err := strconv.Atoi(cell)
		if err != nil || started && n != previous+1 {
			return false
		}
		previous, started = n, true
	}
	return started
}
