package serving

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/predict"
)

// A jsonAnswer writes {"predictions": [...]}, a batch of rows at a time.
type jsonAnswer struct {
	*Predictor
	threshold *predict.Threshold
	rows      *jsonRows
	out       io.Writer

	// The rows that wait have their features, and a list of the columns whose values are new to the model.
	features []float64
	unseen   [][]int

	outputs []float64
	written []byte
}

func (p *Predictor) answerJSON(ctx context.Context, body io.Reader, threshold *predict.Threshold, out io.Writer) (count int, err error) {
	rows, err := p.openJSONRows(body)
	if err != nil {
		return 0, err
	}
	a := jsonAnswer{Predictor: p, threshold: threshold, rows: rows, out: out, features: make([]float64, 0, p.model.Schema.Features())}
	a.written = append(make([]byte, 0, 256), `{"predictions":[`...)
	for batchRows := p.model.BatchRows(); ; {
		more, err := rows.next()
		if err == nil && more {
			err = a.encodeRow()
		}
		if err == nil && (!more || len(a.unseen) == batchRows) {
			err = cmp.Or(ctx.Err(), a.flush(!more))
		}
		if err != nil || !more {
			return rows.count, err
		}
	}
}

func (a *jsonAnswer) encodeRow() (err error) {
	var unseenColumns []int
	for column, cell := range a.rows.cells {
		var unseen bool
		if a.features, unseen, err = a.encoder.Append(a.features, column, cell); err != nil {
			return a.rows.refuse(a.rows.count, column, ", %v", err)
		}
		if unseen {
			unseenColumns = append(unseenColumns, column)
		}
	}
	a.unseen = append(a.unseen, unseenColumns)
	return nil
}

func (a *jsonAnswer) flush(last bool) error {
	waiting, length := len(a.unseen), a.model.Schema.Outputs()
	if a.outputs = slices.Grow(a.outputs[:0], waiting*length)[:waiting*length]; waiting > 0 {
		a.model.Weights.Predict(a.features, waiting, a.outputs)
	}
	for i, unseen := range a.unseen {
		row, outputs := a.rows.count-waiting+i+1, a.outputs[i*length:][:length]
		class, err := a.model.Decide(outputs, a.threshold)
		if err != nil {
			return a.rows.refuse(row, -1, ": %v", err)
		}
		if row > 1 {
			a.written = append(a.written, ',')
		}
		a.written = a.appendPrediction(a.written, outputs, class, unseen)
	}
	if last {
		a.written = append(a.written, "]}\n"...)
	}
	_, err := a.out.Write(a.written)
	a.features, a.unseen, a.written = a.features[:0], a.unseen[:0], a.written[:0]
	return err
}

// appendPrediction keeps the probabilities in the order of the classes, which a Go map would not.
func (p *Predictor) appendPrediction(b []byte, outputs []float64, class int, unseen []int) []byte {
	b = append(b, `{"prediction":`...)
	if p.model.IsRegression() {
		b = text.AppendNumber(b, outputs[0])
	} else {
		b = append(b, p.labels[class]...)
		b = text.AppendNumber(append(b, `,"confidence":`...), outputs[class])
		b = append(b, `,"probabilities":{`...)
		for class, probability := range outputs {
			b = append(text.AppendNumber(append(append(b, p.labels[class]...), ':'), probability), ',')
		}
		b[len(b)-1] = '}'
	}
	if len(unseen) > 0 {
		b = append(b, `,"unseen":[`...)
		for _, column := range unseen {
			b = append(appendString(b, table.Title(&p.model.Schema.Columns[column])), ',')
		}
		b[len(b)-1] = ']'
	}
	return append(b, '}')
}

func appendString(b []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // A string always encodes.
	return append(b, quoted...)
}
