package coordinator

import (
	"context"
	"math"
	"sync"

	"github.com/gaggle/gaggle/internal/cluster/admission"
)

const (
	// thriftRoom is what the Thrift jobs that run at once may weigh. A small model
	// weighs 1, and the largest half of it.
	thriftRoom = 16
	// assumedFeatures stands in for data that is not read until the job is admitted.
	assumedFeatures = 1000
)

// inTurn returns Train for a server without a queue, where a few bytes from each
// of many callers could otherwise ask for all of the machine's memory.
func (c *Coordinator) inTurn() func(context.Context, Job) (*Result, error) {
	var mu sync.Mutex
	line := admission.New[chan struct{}](thriftRoom, math.MaxInt)
	update := func(change func()) (waiting bool) {
		mu.Lock()
		defer mu.Unlock()
		change()
		for admitted, ok := line.Next(); ok; admitted, ok = line.Next() {
			close(admitted)
		}
		return line.InLine() > 0
	}
	return func(ctx context.Context, job Job) (*Result, error) {
		size := float64(job.Params.Hidden[0]) * (float64(job.Params.Classes) + assumedFeatures)
		weight := int(min(1+thriftRoom/2*size/float64(c.config.Dialer.Limits.Weights), thriftRoom/2))
		admitted := make(chan struct{})
		defer update(func() { line.Remove(admitted) })
		if update(func() { line.Add(admitted, weight, 0) }) {
			job.Log.Info("job waits for others to end")
		}
		select {
		case <-admitted:
			return c.Train(ctx, job)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
