package predict

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/base/csvsafe"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A CSV writes a header, and then a line for each row of one or more tables.
type CSV struct {
	model   Model
	options Options
	out     *csvsafe.Writer
	// names head the columns of the prediction, and keptNames those before them.
	names, keptNames []string
	// record is nil until the header is written.
	record []string
	rows   int
}

// NewCSV writes nothing yet. probabilities adds a column for each class.
func NewCSV(w io.Writer, m Model, options Options, probabilities bool) (*CSV, error) {
	names := []string{"prediction", "confidence"}
	switch {
	case m.IsRegression() && probabilities:
		return nil, errors.New("probabilities applies only to classes, and this model predicts a number")
	case m.IsRegression():
		names = names[:1]
	case probabilities:
		names = append(names, m.Schema.Labels...)
	}
	return &CSV{model: m, options: options, out: csvsafe.NewWriter(w), names: names}, nil
}

// Predict writes the lines of one table, up to a fault. A table that is refused before its
// first row leaves no output.
func (c *CSV) Predict(ctx context.Context, source reader.Source) (Remarks, error) {
	b, err := c.model.open(ctx, source, c.options, c.write)
	if err != nil {
		return Remarks{}, err
	}
	c.keptNames = b.cursor.KeptNames()
	remarks, err := b.run()
	if err != nil {
		c.Flush()
		return remarks, err
	}
	c.writeHeader()
	return remarks, c.out.Error()
}

// Flush passes on the lines so far. A caller whose table comes slowly calls it before each wait.
func (c *CSV) Flush() { c.out.Flush() }

// Rows counts the lines after the header.
func (c *CSV) Rows() int { return c.rows }

// writeHeader leaves the plain names to the prediction, since programs look for it by them.
func (c *CSV) writeHeader() {
	if c.record != nil {
		return
	}
	for _, name := range c.keptNames {
		for slices.Contains(c.names, name) || slices.Contains(c.record, name) {
			name += "_input"
		}
		c.record = append(c.record, name)
	}
	c.record = append(c.record, c.names...)
	for i, name := range c.record {
		c.record[i] = csvsafe.Cell(name)
	}
	_ = c.out.Write(c.record) // The writer keeps its error.
}

func (c *CSV) write(row Row) error {
	c.writeHeader()
	c.rows++
	for i, cell := range row.Kept {
		c.record[i] = csvsafe.Cell(cell)
	}
	switch own := c.record[len(row.Kept):]; {
	case row.Fault != nil:
		clear(own)
	case c.model.IsRegression():
		own[0] = text.FormatNumber(row.Outputs[0])
	default:
		own[0], own[1] = csvsafe.Cell(c.model.Schema.Labels[row.Class]), formatProbability(row.Outputs[row.Class])
		for class := range own[2:] {
			own[2+class] = formatProbability(row.Outputs[class])
		}
	}
	return c.out.Write(c.record)
}

func formatProbability(p float64) string { return strconv.FormatFloat(p, 'f', 6, 64) }
