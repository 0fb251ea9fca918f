package text

import (
	"bytes"
	"slices"
	"strings"
)

const sampleBytes = 1 << 20

// A record is one of a file's first rows, kept to find out how the file is laid out.
type record struct {
	line  int
	cells []string
	hash  bool // it starts with #, yet may be a row
}

// A sample is a file's first rows as one separator cuts them.
type sample struct {
	separator byte
	records   []record
	width     int // the commonest number of cells
	agreeing  int // records of that width
}

// takeSample reads up to so many rows ahead, and goes back.
func takeSample(lines *Lines, separator byte, rows int) sample {
	lines.hold()
	defer lines.rewind()
	s := sample{separator: separator}
	splitter := splitter{lines: lines, separator: separator}
	widths := map[int]int{}
	for cells := 0; len(s.records) < rows && (lines.held()+16*cells < sampleBytes || len(s.records) < 4 && lines.held() < 4*MaxLineBytes); {
		line, ok := lines.Next()
		if !ok {
			break
		}
		number := lines.Line()
		certain, hash := isComment(line)
		if certain {
			continue
		}
		if splitter.split(line) != nil {
			// The fault is reported when the row is read in earnest, if this is the separator.
			s.records = append(s.records, record{line: number, cells: []string{string(trim(line))}})
			continue
		}
		if filled(splitter.cells) == 0 {
			continue
		}
		s.records = append(s.records, record{number, copyCells(splitter.cells), hash})
		width := len(splitter.cells)
		cells += width
		if widths[width]++; widths[width] > s.agreeing || widths[width] == s.agreeing && width > s.width {
			s.width, s.agreeing = width, widths[width]
		}
	}
	return s
}

func copyCells(cells [][]byte) []string {
	all := string(bytes.Join(cells, nil))
	copies := make([]string, len(cells))
	for i, cell := range cells {
		copies[i], all = all[:len(cell)], all[len(cell):]
	}
	return copies
}

// numbersInRow is the mean count of numbers in the rows that agree in width.
func (s sample) numbersInRow() float64 {
	numbers := 0
	for _, r := range s.records {
		if _, count := countKinds(r.cells); len(r.cells) == s.width {
			numbers += count
		}
	}
	return float64(numbers) / float64(max(s.agreeing, 1))
}

// rowsWith counts the rows that have such a cell.
func (s sample) rowsWith(is func(cell string) bool) (rows int) {
	for _, r := range s.records {
		if slices.ContainsFunc(r.cells, is) {
			rows++
		}
	}
	return rows
}

func hasDecimalComma(cell string) bool { return strings.Contains(cell, ",") && IsNumber(cell) }

func isRunOfNumbers(cell string) bool {
	words, numbers := countKinds(strings.Fields(cell))
	return words == 0 && numbers > 1
}

// beats reports whether s reads the file better than other. A wrong separator
// leaves rows of uneven width, or leaves numbers glued together.
func (s sample) beats(other sample) bool {
	switch {
	case s.width < 2:
		return false
	case other.width < 2:
		return true
	case s.separator == '|' && other.agreeing == len(other.records) && s.agreeing < other.agreeing:
		// Bars more often join a list inside a cell.
		return false
	case s.agreeing > 2*other.agreeing || other.agreeing > 2*s.agreeing:
		return s.agreeing > other.agreeing
	}
	numbers, otherNumbers := s.numbersInRow(), other.numbersInRow()
	atEdge := func(cell string) bool { return strings.Trim(cell, string(other.separator)) != cell }
	switch {
	case s.separator == ' ' && other.separator == '\t' && 2*other.rowsWith(isRunOfNumbers) <= len(other.records):
		// Spaces take in tabs, and would drop the empty cells between them.
		return false
	case s.separator == ' ':
		// Spaces also lie inside cells, so they separate only what is then mostly numbers.
		share := numbers / float64(s.width)
		return share > max(0.5, otherNumbers/float64(other.width))
	case s.separator == '\t' && 2*s.rowsWith(atEdge) > len(s.records):
		// The tabs only line the cells up.
		return false
	case other.separator == ',' && numbers > otherNumbers-0.5 && s.rowsWith(hasDecimalComma) > 0:
		// A cut at decimal commas gives a number at either end of a row, but no more than there are.
		return true
	case numbers != otherNumbers:
		return numbers > otherNumbers
	}
	return s.agreeing > other.agreeing || s.agreeing == other.agreeing && s.width > other.width
}

// findSeparator tries each separator that occurs in the first lines. If a line holds all
// the names, the separator that shows them wins.
func findSeparator(lines *Lines, options Options) byte {
	const rows = 32
	best := takeSample(lines, ',', rows)
	if best.shows(options) || best.isOneKnownColumn(options) {
		return ','
	}
	for _, separator := range []byte{';', '\t', '|', ' '} {
		// The sample's lines are still in the buffer.
		if bytes.IndexByte(lines.buf[lines.at.offset:], separator) < 0 {
			continue
		}
		candidate := takeSample(lines, separator, rows)
		if separator != ' ' && candidate.shows(options) {
			return separator
		}
		if candidate.beats(best) {
			best = candidate
		}
	}
	return best.separator
}

func (s sample) shows(options Options) bool {
	names := options.Names
	return options.Complete && len(names) > 0 && slices.ContainsFunc(s.records, func(r record) bool {
		return len(r.cells) >= len(names) && matching(r.cells, names) == len(names)
	})
}

// isOneKnownColumn keeps a file of values such as "dark red" from being cut at its spaces.
func (s sample) isOneKnownColumn(options Options) bool {
	return s.width == 1 && options.IsValue != nil && slices.ContainsFunc(s.records, func(r record) bool { return options.IsValue(r.cells[0]) })
}
