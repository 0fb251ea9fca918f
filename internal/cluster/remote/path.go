package remote

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/gaggle/gaggle/gen-go/coordinator_node"
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

// A pathTask is a task that the original train call can carry, which is a classic one.
type pathTask struct {
	*classic.Task
	matrices func() matrices
}

// newPathTask returns nil for any other task.
func newPathTask(task family.Task) *pathTask {
	if network, ok := task.(*family.DeltaTask); ok {
		if t, ok := network.Task.(*classic.Task); ok {
			return &pathTask{t, sync.OnceValue(func() matrices { return matricesOf(t.Weights) })}
		}
	}
	return nil
}

// matrices are V and W as the original IDL carries them.
type matrices struct{ v, w [][]float64 }

func matricesOf(weights classic.Weights) matrices {
	return matrices{wire.Rows(weights.V, weights.Classes), wire.Rows(weights.W, weights.Hidden)}
}

// in converts between our order and the given one, in either direction.
func (m matrices) in(order wire.FieldOrder) matrices {
	if order == wire.OrderWV {
		return matrices{m.w, m.v}
	}
	return m
}

func opposite(order wire.FieldOrder) wire.FieldOrder {
	if order == wire.OrderWV {
		return wire.OrderVW
	}
	return wire.OrderWV
}

// trainPath uses the original train call, in which the node reads the shard's file.
//
// It may take several calls. All of them follow the Offer's receive_task, and a
// node sleeps only in the first train after a refusal, so a refusal still costs
// exactly one delay and an acceptance none.
func (n *Client) trainPath(ctx context.Context, c *conn, t *pathTask, shard *Shard) (family.Answer, error) {
	if d, h, k := t.Weights.Features, t.Weights.Hidden, t.Weights.Classes; c.order == wire.OrderUnknown && d == h && h == k {
		// The wrong order would succeed here, with a wrong delta. It fails on this shape.
		lopsided := classic.InitialWeights(d, d+1, k)
		if _, err := n.callTrain(ctx, c, matricesOf(lopsided), shard, t.Eta, 0); err != nil {
			return nil, err
		}
	}
	change, err := n.callTrain(ctx, c, t.matrices(), shard, t.Eta, t.Epochs)
	return &ml.Delta{F64: slices.Concat(slices.Concat(change.v, change.w)...)}, err
}

// callTrain returns a reply of the shape that was sent, and settles the connection's order.
func (n *Client) callTrain(ctx context.Context, c *conn, sent matrices, shard *Shard, eta float64, epochs int) (matrices, error) {
	send := func(order wire.FieldOrder) (*coordinator_node.Weights, error) {
		m := sent.in(order)
		weights := &coordinator_node.Weights{V: m.v, W: m.w}
		return c.client.Train(ctx, weights, shard.Path, eta, int32(min(max(epochs, 0), math.MaxInt32)))
	}

	order := c.order
	if order == wire.OrderUnknown {
		n.mu.Lock()
		order = n.guess
		n.mu.Unlock()
	}
	reply, err := send(order)
	if c.order == wire.OrderUnknown && raised(err, thrift.INTERNAL_ERROR) {
		order = opposite(order)
		reply, err = send(order)
	}
	switch {
	case raised(err, thrift.INTERNAL_ERROR):
		return matrices{}, shard.failed(fmt.Sprintf("the node raised an error (%v), as it does when its %s has another number of columns; see its log", err, shard.Path))
	case err != nil:
		return matrices{}, err
	case !reply.Success:
		return matrices{}, shard.failed(fmt.Sprintf("the node cannot read %s: there it is missing, empty or not a shard (a relative path starts in the node's own folder)", shard.Path))
	}

	change := matrices{reply.V, reply.W}.in(order)
	if err := checkShape("V", change.v, sent.v); err != nil {
		return matrices{}, err
	}
	if err := checkShape("W", change.w, sent.w); err != nil {
		return matrices{}, err
	}
	c.rested = false
	if c.order == wire.OrderUnknown {
		c.order = order
		n.settle(order)
	}
	return change, nil
}

func (n *Client) settle(order wire.FieldOrder) {
	n.mu.Lock()
	surprise := n.guess != order
	n.guess, n.settled = order, true
	n.mu.Unlock()
	if surprise {
		n.log.Info("the node takes V and W in the other order", "node", n.address, "order", order)
	}
}

func checkShape(name string, got, want [][]float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("the reply's %s has %d rows where the model has %d", name, len(got), len(want))
	}
	for i, row := range got {
		if len(row) != len(want[i]) {
			return fmt.Errorf("row %d of the reply's %s has %d numbers where the model has %d", i, name, len(row), len(want[i]))
		}
	}
	return nil
}
