package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// MaxColumns bounds the cells of a row.
const MaxColumns = 1 << 16

var errOpenQuote = errors.New("a quote is never closed")

// Split appends the cells of a line to cells, without their quotes and the spaces round them.
// A space as separator stands for any run of spaces and tabs. The cells may point into line.
func Split(cells [][]byte, line []byte, separator byte) ([][]byte, error) {
	if separator == ' ' {
		line = trim(line)
	} else if len(cells)+len(line) < MaxColumns && bytes.IndexByte(line, '"') < 0 {
		return splitUnquoted(cells, line, separator), nil
	}
	for {
		if len(cells) > MaxColumns {
			return cells, fmt.Errorf("the row has more than the limit of %d columns", MaxColumns)
		}
		line = skipPadding(line, separator)
		var cell []byte
		end := 0
		if len(line) > 0 && line[0] == '"' {
			if cell, end = unquote(line); end < 0 {
				return cells, errOpenQuote
			}
		}
		afterQuote := end
		for end < len(line) && line[end] != separator && (separator != ' ' || line[end] != '\t') {
			end++
		}
		switch {
		case afterQuote == 0:
			cell = line[:end]
		case len(trim(line[afterQuote:end])) == 0:
		case bytes.IndexByte(cell, separator) < 0 && bytes.IndexByte(cell, '\n') < 0:
			// The quotes guard nothing, so they are part of the text, as in a name with a nickname.
			cell = line[:end]
		default:
			// Reading on could swallow the rows between two stray quotes.
			return cells, fmt.Errorf("column %d has text after its closing quote; double the quotes inside a cell", len(cells)+1)
		}
		cells = append(cells, trim(cell))
		if end == len(line) {
			return cells, nil
		}
		line = line[end+1:]
	}
}

// splitUnquoted finds the separators among eight bytes at a time, since a branch on each byte is mispredicted once a cell.
func splitUnquoted(cells [][]byte, line []byte, separator byte) [][]byte {
	start, at := 0, 0
	for ; at+8 <= len(line); at += 8 {
		word := binary.LittleEndian.Uint64(line[at:]) ^ uint64(separator)*eachByte
		for zeros := ^(word&(0x7f*eachByte) + 0x7f*eachByte | word) & (0x80 * eachByte); zeros != 0; zeros &= zeros - 1 {
			end := at + bits.TrailingZeros64(zeros)/8
			cells, start = append(cells, trim(line[start:end])), end+1
		}
	}
	for ; at < len(line); at++ {
		if line[at] == separator {
			cells, start = append(cells, trim(line[start:at])), at+1
		}
	}
	return append(cells, trim(line[start:]))
}

func skipPadding(line []byte, separator byte) []byte {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t' && separator != '\t') {
		line = line[1:]
	}
	return line
}

// unquote returns the quoted cell that line starts with and the offset after it, or -1.
func unquote(line []byte) (cell []byte, end int) {
	doubled := false
	for end = 1; ; end++ {
		i := bytes.IndexByte(line[end:], '"')
		if i < 0 {
			return nil, -1
		}
		if end += i + 1; end == len(line) || line[end] != '"' {
			break
		}
		doubled = true
	}
	if cell = line[1 : end-1]; doubled {
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell, end
}

// trim removes spaces, and the invisible characters that come with pasted text.
func trim(cell []byte) []byte {
	if n := len(cell); n == 0 || cell[0] > ' ' && cell[0] < utf8.RuneSelf && cell[n-1] > ' ' && cell[n-1] < utf8.RuneSelf {
		return cell
	}
	return bytes.TrimFunc(cell, func(r rune) bool {
		const endOfDOSFile = 0x1a
		return unicode.IsSpace(r) || r == '\u200b' || r == '\u200e' || r == '\u200f' || r == '\ufeff' || r == endOfDOSFile
	})
}

// Clean gives a cell that came from elsewhere the form of one read from a file.
func Clean(cell string) []byte { return trim(toUTF8([]byte(cell))) }

// filled is the number of cells up to the last that is not empty.
func filled[Cell string | []byte](cells []Cell) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

// IsMissing reports whether a cell stands for no value.
func IsMissing(cell []byte) bool {
	switch string(cell) {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null", `\N`:
		return true
	}
	return false
}

// isComment reports whether a line is spelled as a comment, which
// "#1,2,3" is not. hash says whether it starts like one.
func isComment(line []byte) (certain, hash bool) {
	line = trim(line)
	if len(line) == 0 || line[0] != '#' {
		return false, false
	}
	for _, spreadsheetError := range [...]string{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"} {
		if bytes.HasPrefix(line, []byte(spreadsheetError)) {
			return false, false
		}
	}
	return len(line) == 1 || line[1] == ' ', true
}

// A splitter gathers the cells of a row, which quotes can spread over several lines.
type splitter struct {
	lines     *Lines
	separator byte
	cells     [][]byte
	joined    []byte
}

// split completes the row that starts with line.
func (s *splitter) split(line []byte) (err error) {
	first := s.lines.Line()
	s.cells, err = Split(s.cells[:0], line, s.separator)
	if errors.Is(err, errOpenQuote) {
		err = s.join(line)
	}
	if err != nil {
		return ErrorAt(s.lines.Name, first, "%w", err)
	}
	return nil
}

func (s *splitter) join(line []byte) (err error) {
	// Each line that may close the quote has the row split anew, so their number is bounded.
	const mostTries = 256
	s.joined = append(s.joined[:0], line...)
	err = errOpenQuote
	for tries := 0; errors.Is(err, errOpenQuote) && tries < mostTries && len(s.joined) <= MaxLineBytes; {
		more, ok := s.lines.Next()
		if !ok {
			if s.lines.Err() != nil {
				return s.lines.Err()
			}
			break
		}
		s.joined = append(append(s.joined, '\n'), more...)
		if bytes.Count(more, []byte{'"'}) > 2*bytes.Count(more, []byte(`""`)) {
			s.cells, err = Split(s.cells[:0], s.joined, s.separator)
			tries++
		}
	}
	return err
}
