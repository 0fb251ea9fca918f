package coordinator

import (
	"context"

	"golang.org/x/sync/semaphore"
)

const (
	// seats are shared by the Thrift jobs that run at once. A small model takes
	// one, and the largest half of them.
	seats = 16
	// assumedFeatures stands in for data that is not read until the job has its seats.
	assumedFeatures = 1000
)

// inTurn returns Train for a server without a queue, where a few bytes from each
// of many callers could otherwise ask for all of the machine's memory.
func (c *Coordinator) inTurn() func(context.Context, Job) (*Result, error) {
	free := semaphore.NewWeighted(seats)
	return func(ctx context.Context, job Job) (*Result, error) {
		weights := float64(job.Params.Hidden[0]) * (float64(job.Params.Classes) + assumedFeatures)
		needed := int64(min(1+seats/2*weights/float64(c.config.Dialer.Limits.Weights), seats/2))
		if !free.TryAcquire(needed) {
			job.Log.Info("job waits for others to end")
			if err := free.Acquire(ctx, needed); err != nil {
				return nil, err
			}
		}
		defer free.Release(needed)
		return c.Train(ctx, job)
	}
}
