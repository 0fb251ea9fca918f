package serving

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/learn/predict"
)

// jsonRows reads {"rows": [...]} a row at a time, so that its memory does not grow with the body.
type jsonRows struct {
	schema  *table.Schema
	listed  []predict.DescribedColumn
	body    io.LimitedReader
	decoder *json.Decoder

	// count includes the present row, whose cells are in the order of the schema's columns.
	count int
	cells []string

	// aliases has, for each column, the key in another case or spacing that it was last found under.
	aliases []string
}

func (p *Predictor) openJSONRows(body io.Reader) (*jsonRows, error) {
	schema := p.model.Schema
	r := &jsonRows{schema: schema, listed: p.description.Columns, body: io.LimitedReader{R: body, N: text.MaxLineBytes}, cells: make([]string, len(schema.Columns))}
	r.decoder = json.NewDecoder(&r.body)
	r.decoder.UseNumber()
	return r, r.expect(json.Delim('{'), "rows", json.Delim('['))
}

// expect takes nil for the end of the body.
func (r *jsonRows) expect(tokens ...json.Token) error {
	const form = `the body must be one JSON object of the form {"rows": [{"COLUMN": VALUE, ...}, ...]}`
	for _, want := range tokens {
		switch got, err := r.decoder.Token(); {
		case want == nil && errors.Is(err, io.EOF):
		case err != nil:
			return httpserver.Refuse(http.StatusBadRequest, "%s: %v", form, err)
		case want == nil || got != want:
			return httpserver.Refuse(http.StatusBadRequest, "%s, and has %.40q at byte %d", form, fmt.Sprint(got), r.decoder.InputOffset())
		}
	}
	return nil
}

// next returns false at the end of the body.
func (r *jsonRows) next() (bool, error) {
	if r.body.N = text.MaxLineBytes; !r.decoder.More() {
		return false, r.expect(json.Delim(']'), json.Delim('}'), nil)
	}
	r.count++
	return true, r.readRow()
}

func (r *jsonRows) readRow() error {
	var row any
	if err := r.decoder.Decode(&row); err != nil && r.body.N == 0 {
		return r.refuse(r.count, -1, " is longer than the limit of %d MiB", text.MaxLineBytes>>20)
	} else if err != nil {
		return r.refuse(r.count, -1, " is not JSON, in which a missing value is null and never NaN: %v", err)
	}
	switch row := row.(type) {
	case map[string]any:
		if r.schema.Label == "" {
			return r.refuse(r.count, -1, " must be a list of %s, since the model's columns have no names", text.Count(len(r.cells), "value"))
		}
		return r.readNamed(row)
	case []any:
		if len(row) != len(r.cells) {
			return r.refuse(r.count, -1, " has %s, and the model reads %s", text.Count(len(row), "value"), text.Count(len(r.cells), "column"))
		}
		return r.readListed(row)
	}
	return r.refuse(r.count, -1, " must be an object of values by column, or a list of them")
}

func (r *jsonRows) readListed(row []any) error {
	for i, value := range row {
		if err := r.setCell(r.listed[i].Index, value); err != nil {
			return err
		}
	}
	return nil
}

// readNamed does not take an absent key for a missing value, as it may well be misspelled.
func (r *jsonRows) readNamed(row map[string]any) error {
	for column := range r.cells {
		name := r.schema.Columns[column].Name
		value, present := row[name]
		if !present {
			if value, present = r.byAlias(row, column); !present {
				return r.refuse(r.count, column, " has no column %s; give null for a missing value", text.Quote(name))
			}
		}
		if err := r.setCell(column, value); err != nil {
			return err
		}
	}
	return nil
}

// byAlias finds a column as it would be found in a file's header.
func (r *jsonRows) byAlias(row map[string]any, column int) (value any, present bool) {
	if r.aliases != nil {
		if value, present = row[r.aliases[column]]; present {
			return value, true
		}
	}
	keys := slices.Sorted(maps.Keys(row))
	places := table.FindNames(r.schema, keys)
	r.aliases = r.aliases[:0]
	for i, place := range places {
		alias := r.schema.Columns[i].Name
		if place >= 0 {
			alias = keys[place]
		}
		r.aliases = append(r.aliases, alias)
	}
	value, present = row[r.aliases[column]]
	return value, present
}

func (r *jsonRows) setCell(column int, value any) error {
	switch value := value.(type) {
	case nil:
		r.cells[column] = ""
	case string:
		r.cells[column] = value
	case bool:
		r.cells[column] = strconv.FormatBool(value)
	case json.Number:
		// pandas writes dates as milliseconds, which would all count as missing.
		if c := &r.schema.Columns[column]; table.TypeOf(c) == table.Date && !c.DigitDates {
			return r.refuse(r.count, column, ` has a number for %s, where a date such as "2026-01-31" or null belongs`, r.describe(column))
		}
		r.cells[column] = r.spellNumber(string(value))
	default:
		return r.refuse(r.count, column, " has a list or an object for %s, where a number, a string or null belongs", r.describe(column))
	}
	return nil
}

// spellNumber keeps 1.234 from being read as 1234 by a model whose training file grouped thousands
// with points. The point of a JSON number is never that.
func (r *jsonRows) spellNumber(number string) string {
	if point := len(number) - len(".234"); r.schema.DecimalMark == "," && point > 0 && number[point] == '.' && !strings.ContainsAny(number, "eE") {
		return number + "0"
	}
	return number
}

func (r *jsonRows) describe(column int) string {
	if name := r.schema.Columns[column].Name; name != "" {
		return "column " + text.Quote(name)
	}
	return fmt.Sprintf("cell %d", column+1)
}

// refuse blames a row, and one of the schema's columns unless that is -1.
func (r *jsonRows) refuse(row, column int, format string, args ...any) error {
	refusal := &httpserver.Refusal{Status: http.StatusBadRequest, Cause: fmt.Sprintf("row %d", row) + fmt.Sprintf(format, args...), Row: row}
	if column >= 0 {
		refusal.Column = table.Title(&r.schema.Columns[column])
	}
	return refusal
}
