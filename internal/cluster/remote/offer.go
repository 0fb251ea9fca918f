package remote

import (
	"context"
	"errors"

	"github.com/gaggle/gaggle/internal/base/version"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
)

// An Offer is a node's answer to receive_task. It holds the connection, because
// a refusal delays the next task on that connection. End it with Train or Drop.
type Offer struct {
	Accepted bool

	node *Client
	info Info
	conn *conn
}

// Ask asks whether the node wants a task. A Go node with no load is known to say
// yes, so it is not asked again on a connection that is open. The error may be ErrChanged.
func (n *Client) Ask(ctx context.Context) (*Offer, error) {
	offer := &Offer{Accepted: true, node: n}
	c, err := n.call(ctx, nil, func(c *conn) (err error) {
		if err := n.checkUnchanged(c); err != nil || c.neverRefuses {
			return err
		}
		if offer.Accepted, err = c.client.ReceiveTask(ctx); err != nil {
			return unanswered(ctx, c, err)
		}
		c.rested = false
		return nil
	})
	if err != nil {
		return nil, err
	}
	offer.conn, offer.info = c, c.info
	return offer, nil
}

// RoundsAlike reports whether the node must compute the very bits that this process does.
// The portable kernel does not promise that, since its name is the same on every architecture.
func (o *Offer) RoundsAlike() bool {
	return o.info.Version == version.String() && o.info.Kernel == ml.Kernel() && o.info.Kernel != "go"
}

// Train runs the task on the shard and returns the answer, finite or not. It may
// reuse the memory of spare. After a *ShardError the node is healthy, after
// ErrChanged it must be probed again, and any other error is the node's failure.
func (o *Offer) Train(ctx context.Context, task *Task, shard *Shard, spare family.Answer) (family.Answer, error) {
	c := o.conn
	if c == nil {
		return nil, errors.New("the offer has already ended")
	}
	o.conn = nil
	return o.node.train(ctx, c, task, shard, spare)
}

// Drop ends the offer without a task. It does nothing to one that has ended.
func (o *Offer) Drop() {
	c := o.conn
	if c != nil {
		o.conn = nil
		o.node.release(c)
	}
}

// Train is Offer.Train without the question, for checks that must not draw a
// refusal and the delay that follows one.
func (n *Client) Train(ctx context.Context, task *Task, shard *Shard, spare family.Answer) (family.Answer, error) {
	return n.train(ctx, nil, task, shard, spare)
}

func (n *Client) train(ctx context.Context, c *conn, task *Task, shard *Shard, spare family.Answer) (answer family.Answer, err error) {
	c, err = n.call(ctx, c, func(c *conn) (err error) {
		if err := n.checkUnchanged(c); err != nil {
			return err
		}
		if why := Unfit(c.info, task, shard); why != "" {
			return shard.failed(why)
		}
		if c.info.Go && shard.Block != nil {
			answer, err = c.trainBlock(ctx, task, shard, spare, &n.pieces)
		} else {
			answer, err = n.trainPath(ctx, c, task.byPath, shard)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	n.release(c)
	return answer, nil
}
