package compute

import (
	"context"
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/gen-go/coordinator_node"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/families/classicfamily"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

// Train is the original call. The generated names V and W mean only "first" and "second" here.
func (c *caller) Train(ctx context.Context, sent *coordinator_node.Weights, path string, eta float64, epochs int32) (*coordinator_node.Weights, error) {
	if err := c.bearLoad(ctx); err != nil {
		return nil, err
	}
	if err := wire.CheckPath(path); err != nil {
		return nil, err
	}
	shard, release, err := c.node.files.open(ctx, path)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	} else if err != nil {
		// Only the log gets the cause, which may quote the file.
		c.node.warnings.Warn("cannot train on a file", "caller", c.peer.Addr, "file", path, "cause", err)
		sent.Success = false
		return sent, nil
	}
	defer release()

	order, err := c.node.fieldOrder(sent.V, sent.W, shard.Features())
	if err != nil {
		return nil, err
	}
	v, w := inOrder(order, sent.V, sent.W)
	weights := classic.Weights{Features: len(w) - 1, Hidden: len(w[0]), Classes: len(v[0])}
	if err := classicfamily.CheckSize(weights.Features, weights.Hidden, weights.Classes, c.node.config.Wire.Limits.Weights); err != nil {
		return nil, err
	}
	done, err := c.node.admit(ctx, 8*(len(v)*weights.Classes+len(w)*weights.Hidden))
	if err != nil {
		return nil, err
	}
	defer done()

	weights.V, weights.W = slices.Concat(v...), slices.Concat(w...)
	sent.V, sent.W = nil, nil // The processor holds on to them for the whole call.
	var delta ml.Delta
	task := family.NewDeltaTask(&classic.Task{Weights: weights, Eta: eta, Epochs: int(epochs)})
	if _, err := c.run(ctx, task, shard, 0, &delta); err != nil {
		return nil, err
	}
	dV, dW := delta.F64[:len(weights.V)], delta.F64[len(weights.V):]
	first, second := inOrder(order, wire.Rows(dV, weights.Classes), wire.Rows(dW, weights.Hidden))
	return &coordinator_node.Weights{V: first, W: second, Success: true}, nil
}

// inOrder turns the struct's fields into V and W, and V and W into its fields.
func inOrder(order wire.FieldOrder, a, b [][]float64) ([][]float64, [][]float64) {
	if order == wire.OrderWV {
		return b, a
	}
	return a, b
}

// fieldOrder tells from the shapes which matrix is which: W has a row more than
// the shard has features, and V a row more than W has columns.
func (n *Node) fieldOrder(first, second [][]float64, features int) (wire.FieldOrder, error) {
	if first == nil || second == nil {
		return 0, fmt.Errorf("the weights lack a matrix; %s", wire.IDLAdvice)
	}
	firstRows, firstCols, err := wire.Shape(first)
	if err != nil {
		return 0, fmt.Errorf("field 1 of the weights: %w", err)
	}
	secondRows, secondCols, err := wire.Shape(second)
	if err != nil {
		return 0, fmt.Errorf("field 2 of the weights: %w", err)
	}
	fitsVW := secondRows == features+1 && firstRows == secondCols+1
	fitsWV := firstRows == features+1 && secondRows == firstCols+1
	switch {
	case fitsVW && fitsWV:
		n.guessedOrder.Do(func() {
			n.log.Warn("with as many features as hidden units and classes, the shapes do not tell V from W; set --field-order if this is not the caller's", "order", n.config.Order)
		})
		return n.config.Order, nil
	case fitsVW:
		return wire.OrderVW, nil
	case fitsWV:
		return wire.OrderWV, nil
	}
	return 0, fmt.Errorf("weights of %dx%d and %dx%d do not fit a shard of %d features: W needs %d rows, and V a row more than W has columns",
		firstRows, firstCols, secondRows, secondCols, features, features+1)
}
