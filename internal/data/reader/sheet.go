package reader

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/gaggle/gaggle/internal/data/text"
)

// A sheet goes through the XML of a workbook's cells.
type sheet struct {
	book     *workbook
	contents io.Reader
	tokens   *xml.Decoder
	number   int // of the last row
	// formulas counts them, and computed says that one has a value other than 0.
	formulas int
	computed bool
	// merged is the range of several rows that ends lowest, on the row mergedTo.
	merged   string
	mergedTo int
}

// A sheetRow has the cells from the column first to before end, as a line of CSV.
type sheetRow struct {
	number, first, end int
	cells              []byte
}

// A sheetCell is a cell as it is stored.
type sheetCell struct {
	column, style     int
	kind              string
	value             []byte
	hasValue, formula bool
}

// next returns the next row that is not empty. It is false at the end of the sheet.
func (s *sheet) next() (row sheetRow, ok bool, err error) {
	column := -1
	for {
		token, err := s.token()
		if err != nil {
			return row, false, err
		}
		switch element := token.(type) {
		case xml.StartElement:
			switch element.Name.Local {
			case "row":
				column, err = -1, s.startRow(element)
			case "c":
				column, err = s.addCell(&row, element, column)
			case "mergeCell":
				s.noteMerged(attribute(element, "ref"))
			}
			if err != nil {
				return row, false, err
			}
		case xml.EndElement:
			if element.Name.Local == "row" && row.end > 0 {
				row.number = s.number
				return row, true, nil
			} else if element.Name.Local == "worksheet" {
				_, err := io.Copy(io.Discard, s.contents) // The checksum is compared at the end.
				return row, false, err
			}
		}
	}
}

// token keeps no stack of open elements, whose depth a file could choose.
func (s *sheet) token() (xml.Token, error) {
	token, err := s.tokens.RawToken()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("a sheet has no end")
	}
	return token, err
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name && a.Name.Space == "" {
			return a.Value
		}
	}
	return ""
}

func (s *sheet) startRow(element xml.StartElement) (err error) {
	number := s.number + 1
	if given := attribute(element, "r"); given != "" {
		number, err = strconv.Atoi(given)
	}
	if err != nil || number <= s.number || number > excelize.TotalRows {
		return errors.New("its rows are out of order")
	}
	s.number = number
	return nil
}

// noteMerged is given a range such as A2:A9. A sheet lists these after its cells, too late to fill them.
func (s *sheet) noteMerged(cells string) {
	first, last, _ := strings.Cut(cells, ":")
	_, top, _ := excelize.CellNameToCoordinates(first)
	if _, bottom, err := excelize.CellNameToCoordinates(last); err == nil && bottom > max(top, s.mergedTo) {
		s.merged, s.mergedTo = cells, bottom
	}
}

// addCell reads the cell after the one in the column previous, and returns its column.
func (s *sheet) addCell(row *sheetRow, element xml.StartElement, previous int) (column int, err error) {
	cell := sheetCell{column: previous + 1, kind: attribute(element, "t")}
	if place := attribute(element, "r"); place != "" {
		cell.column, err = excelize.ColumnNameToNumber(strings.TrimRight(place, "0123456789"))
		cell.column--
	}
	if err != nil || cell.column <= previous || cell.column < row.end || cell.column >= excelize.MaxColumns {
		return 0, errors.New("its cells are out of order")
	}
	if style := attribute(element, "s"); style != "" {
		if cell.style, err = strconv.Atoi(style); err != nil {
			return 0, err
		}
	}
	if err := s.readValue(&cell); err != nil {
		return 0, err
	}
	spelled, err := s.spell(cell)
	if err != nil || len(spelled) == 0 {
		return cell.column, err
	}
	if row.end == 0 {
		row.first, row.end = cell.column, cell.column+1
	}
	for ; row.end <= cell.column; row.end++ {
		row.cells = append(row.cells, ',')
	}
	row.cells = append(row.cells, spelled...)
	// A shared string is stored once, however many cells have it.
	return cell.column, s.book.file.spend(int64(len(spelled)), 0)
}

func (s *sheet) readValue(cell *sheetCell) error {
	inValue, inGuide := false, false
	for {
		token, err := s.token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			inGuide = inGuide || name == "rPh" // This tells how to pronounce the text.
			inValue = name == "v" || name == "t" && !inGuide
			cell.hasValue, cell.formula = cell.hasValue || inValue, cell.formula || name == "f"
		case xml.CharData:
			if inValue {
				cell.value = append(cell.value, token...)
			}
		case xml.EndElement:
			if inValue, inGuide = false, inGuide && token.Name.Local != "rPh"; token.Name.Local == "c" {
				return nil
			}
		}
	}
}

// spell returns a cell as CSV has it.
func (s *sheet) spell(cell sheetCell) ([]byte, error) {
	value := string(bytes.TrimSpace(cell.value))
	if cell.formula {
		s.formulas, s.computed = s.formulas+1, s.computed || value != "0"
		if value == "" && (cell.kind != "str" || !cell.hasValue) {
			name, _ := excelize.CoordinatesToCellName(cell.column+1, s.number)
			return nil, refuse("the formula in cell %s has no saved value; open the workbook in a spreadsheet program and save it", name)
		}
	}
	if value == "" {
		return nil, nil
	}
	switch cell.kind {
	case "s":
		shared, err := s.book.sharedString(value)
		return quoteCell(shared), err
	case "str", "inlineStr", "e":
		return quoteCell(unescape(value)), nil
	case "b":
		truth, err := strconv.ParseBool(value)
		return strconv.AppendBool(nil, truth), err
	case "d":
		if moment, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(value, "Z")); err == nil {
			return appendMoment(nil, moment), nil
		}
		return quoteCell(value), nil
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return nil, err
	}
	format, err := s.book.formatOf(cell.style)
	if format != plainNumber && math.Abs(number) <= lastDay {
		return s.book.spellDays(number, format), err
	}
	if strings.Trim(value, "-0123456789") == "" {
		return []byte(value), err // A whole number keeps the digits that a float64 has no room for.
	}
	spelled := text.AppendNumber(nil, number)
	if point := len(spelled) - len(".234"); point > 0 && spelled[point] == '.' {
		spelled = append(spelled, '0') // Beside text such as 1,5 the point could be taken for a thousands mark.
	}
	return spelled, err
}

var escaped = text.Pattern(`_x[0-9A-Fa-f]{4}_`)

// unescape restores the characters that XML cannot hold.
func unescape(value string) string {
	if !strings.Contains(value, "_x") {
		return value
	}
	return escaped().ReplaceAllStringFunc(value, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

// lastDay is the end of the year 9999.
const lastDay = 2958466

// spellDays spells a date or a time, which a workbook keeps as a number of days, to the millisecond.
func (w *workbook) spellDays(days float64, format numberFormat) []byte {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if w.from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if days >= 1 && days < 60 {
		epoch = epoch.AddDate(0, 0, 1) // Day 60 is 29 February 1900, which never was.
	}
	moment := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*secondsPerDay*1000))).UTC()
	if format == timeOnly && days >= 0 && days < 1 {
		return appendClock(nil, moment)
	}
	return appendMoment(nil, moment)
}
