// Package csvsafe keeps users' text from becoming a formula in a spreadsheet.
package csvsafe

import (
	"bufio"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var number = regexp.MustCompile(`^[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?$`)

// Cell puts an apostrophe before text that a spreadsheet would evaluate.
// Numbers, signed ones too, stay as they are.
func Cell(text string) string {
	trimmed := strings.TrimLeft(text, " \t\r\n")
	if trimmed == "" || !strings.ContainsRune("=+-@", rune(trimmed[0])) || number.MatchString(trimmed) {
		return text
	}
	return "'" + text
}

// A Writer writes CSV. Unlike that of encoding/csv it also quotes a cell with a semicolon or a tab,
// at which a spreadsheet may otherwise cut it and find a formula in the rest. A row of one empty
// cell is quoted too, since most readers skip a blank line.
type Writer struct{ out *bufio.Writer }

// NewWriter buffers what it writes until Flush.
func NewWriter(w io.Writer) *Writer { return &Writer{bufio.NewWriter(w)} }

// Write adds a row. Once it has failed, so do all later calls.
func (w *Writer) Write(record []string) error {
	line := w.out.AvailableBuffer()
	for i, cell := range record {
		if i > 0 {
			line = append(line, ',')
		}
		if first, _ := utf8.DecodeRuneInString(cell); strings.ContainsAny(cell, ",;\t\"\r\n") || unicode.IsSpace(first) || cell == `\.` || cell == "" && len(record) == 1 {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		line = append(line, cell...)
	}
	_, err := w.out.Write(append(line, '\n'))
	return err
}

// WriteAll adds rows and flushes them.
func (w *Writer) WriteAll(records [][]string) error {
	for _, record := range records {
		_ = w.Write(record) // The buffer keeps its error.
	}
	return w.Error()
}

// Flush writes out the buffer. [Writer.Error] tells if that failed.
func (w *Writer) Flush() { _ = w.out.Flush() }

// Error flushes, and returns the first failure.
func (w *Writer) Error() error { return w.out.Flush() }
