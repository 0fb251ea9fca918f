package site

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gaggle/gaggle/internal/base/version"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// A call answers one of the coordinator's. Every error leaves through refuse.
type call struct {
	*visit
	job *job
	// modelColumns have come from the coordinator, so a message to it may quote them.
	modelColumns []string
}

// refuse logs a cause in full, and tells the coordinator as much of it as quotes no cell.
func (c *call) refuse(cause error) error {
	if lost, ok := errors.AsType[*sitecalls.Forgotten](cause); ok {
		return lost
	}
	if errors.Is(cause, context.Canceled) {
		return &sitecalls.Refusal{Cause: "the call was cancelled"}
	}
	if c.job == nil {
		c.log.Warn("refused a call", "cause", cause)
		return &sitecalls.Refusal{Cause: forCoordinator(cause.Error(), nil)}
	}
	c.job.log.Warn("refused a call", "cause", c.job.table.forOperator(cause))
	message := cause.Error()
	if failure, ok := errors.AsType[*fs.PathError](cause); ok {
		message = strings.ReplaceAll(message, failure.Path, "its file")
	}
	return &sitecalls.Refusal{Cause: forCoordinator(message, c.quotable())}
}

// quotable are the names of columns that the coordinator knows.
func (c *call) quotable() []string {
	offer, _ := c.job.table.offer(context.Background(), "") // Without the names, their quotes are hidden.
	return slices.Concat(offer.Names, c.modelColumns)
}

func (c *call) Describe(ctx context.Context) ([]byte, error) {
	d := link.Description{ID: c.config.ID, Instance: c.instance, Version: version.String(), Threads: c.config.Workers.Threads()}
	for _, name := range slices.Sorted(maps.Keys(c.tables)) {
		offer, _ := c.tables[name].offer(ctx, "") // A job on the table will hear the cause.
		d.Tables = append(d.Tables, link.Table{Name: name, Columns: offer.Names})
	}
	return link.Encode(&d)
}

func (c *call) Welcome(_ context.Context, refusal string) error {
	if c.refusal.Store(&refusal); refusal == "" {
		c.log.Info("joined")
	}
	return nil
}

func (c *call) EndJob(_ context.Context, id string) error {
	c.end(id)
	return nil
}

func (c *call) Ask(ctx context.Context, id, name string, encoded, model []byte) ([]byte, error) {
	j, err := c.begin(id, name)
	if err != nil {
		return nil, err
	}
	request, err := link.Decode[link.Request](encoded)
	if err != nil {
		return nil, c.refuse(fmt.Errorf("the request cannot be read: %w", err))
	}
	var reply link.Reply
	switch {
	case request.Offer != nil:
		reply.Offer, err = j.table.offer(ctx, request.Offer.Encoding)
	case request.Question != nil:
		var answer *table.Answer
		if answer, err = j.answer(ctx, request.Question); err == nil {
			reply.Answer = *answer
		}
	case request.Open != nil:
		reply.Opened, err = j.open(ctx, request.Open)
	case request.Measure != nil:
		err = c.measure(ctx, request.Measure, model, &reply)
	default:
		err = errors.New("this version of gaggle does not know the request; upgrade it")
	}
	if err != nil {
		return nil, c.refuse(err)
	}
	return link.Encode(&reply)
}

func (c *call) Run(ctx context.Context, id string, number int32, validation bool, encoded []byte, shard int32) ([]byte, error) {
	j, err := c.begin(id, "")
	if err != nil {
		return nil, err
	}
	r := j.opened(number)
	if r == nil {
		return nil, &sitecalls.Forgotten{Rows: true}
	}
	task, err := work.DecodeTask(encoded, c.limits.Weights)
	if err != nil {
		return nil, c.refuse(err)
	}
	block := r.training
	if validation {
		block = r.validation
	}
	spare, _ := spares.Get().(family.Answer)
	answer, err := task.Run(ctx, c.config.Workers, block, int(shard), spare)
	switch {
	case errors.Is(err, family.ErrMissingState):
		return nil, &sitecalls.Forgotten{}
	case err != nil:
		return nil, c.refuse(err)
	}
	defer spares.Put(answer)
	return answer.AppendBinary([]byte{})
}

// spares are answers that have been sent, kept for their memory.
var spares sync.Pool
