package table

import (
	"context"
	"fmt"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Cursor is a [Scanner] that also copies some cells of each row, and can go on after a bad row.
type Cursor struct {
	*Scanner
	keepGoing bool
	fault     error
}

// NewCursor is [Scan]. keep gives columns by name, or by position from 1.
func NewCursor(ctx context.Context, s *Schema, source reader.Source, keep []string, keepGoing bool) (*Cursor, error) {
	c, hints := &Cursor{keepGoing: keepGoing}, s.hints()
	if keepGoing {
		hints.OnBadRow = func(fault error) { c.fault = fault }
	}
	var err error
	c.Scanner, err = scan(ctx, s, source, hints, keep)
	return c, err
}

func findKept(file reader.Layout, names []string) (columns []int, err error) {
	header := newNameIndex(file.Header)
	for _, name := range names {
		column := header.findName(name)
		if position, err := strconv.Atoi(name); column < 0 && err == nil && position >= 1 && position <= file.Width {
			column = position - 1
		}
		if column < 0 {
			return nil, (&Summary{Layout: file}).noSuchColumn("keep", name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// Next moves to the next row, which may have a [Cursor.Fault] if the cursor keeps going.
func (c *Cursor) Next() bool {
	if !c.keepGoing {
		return c.Scanner.Next()
	}
	if c.fault = nil; !c.rows.Next() {
		c.err = c.rows.Err()
		return false
	}
	if c.fault == nil {
		c.fault = c.readRow()
	}
	return true
}

// Fault says why the row has neither features nor a label, or is nil.
func (c *Cursor) Fault() error { return c.fault }

// KeptNames spells the kept columns as the file does.
func (c *Cursor) KeptNames() (names []string) {
	for _, column := range c.kept {
		if c.layout.Header != nil {
			names = append(names, c.layout.Header[column])
		} else {
			names = append(names, fmt.Sprintf("column %d", column+1))
		}
	}
	return names
}

// AppendKept appends the row's kept cells, as they are spelled.
func (c *Cursor) AppendKept(cells []string) []string {
	for _, column := range c.kept {
		cells = append(cells, string(c.rows.Text(column)))
	}
	return cells
}

// Remarks is [Scanner.Notes], with those apart that warn of columns unlike training's.
func (c *Cursor) Remarks() (notes, warnings []string) { return c.plainNotes(), c.driftWarnings() }

// FindClass finds a label as a file's cell would be found, and returns -1 if the schema lacks it.
func FindClass(s *Schema, label string) int {
	classes, cell := newVocabulary(s.Labels), text.Clean(label)
	if class := classes.words.find(string(cell)); class >= 0 {
		return class
	}
	if value, isNumber := text.ParseAlone(cell, s.DecimalMark); isNumber {
		if class, found := classes.byNumber[value]; found {
			return class
		}
	}
	return -1
}
