package mlp

import "slices"

// A Lookup is how a network of a [Design] turns one column into inputs: one for each table, and
// for a number x one more, x / √(1 + x²/9), or 0 if it is missing. All are multiplied by Scale.
type Lookup struct {
	Scale float32
	// A table has an entry for each category or knot, and a last one for a missing cell.
	// Between two knots it is read along a straight line, and beyond them it is level.
	Tables [][]float32
}

// Unfold describes the network that [Design.Predictor] makes of a state, for another program
// to apply it. The network reads the inputs of each column in turn.
func (d *Design) Unfold(state []float32) ([]Lookup, Network) {
	flat := d.Predictor(state).networks[0]
	var weights []float32
	for _, layer := range flat.layers {
		weights = append(weights, layer.Data...)
	}
	e := flat.passes.Get().(*pass).embedding
	lookups := make([]Lookup, len(e.columns))
	for c, column := range e.columns {
		lookups[c].Scale = e.scales[c]
		for t := range column.tables {
			lookups[c].Tables = append(lookups[c].Tables, slices.Clip(column.table(e.entries, t)))
		}
	}
	return lookups, flat.shape.network(weights)
}
