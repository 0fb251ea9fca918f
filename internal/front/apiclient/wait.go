package apiclient

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/gaggle/gaggle/internal/base/pause"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/jobs"
)

const (
	firstPoll = 10 * time.Millisecond
	// firstContactPatience tells a coordinator that is restarting from a wrong address.
	firstContactPatience = 5 * time.Second
)

// Wait returns a job in full once it has ended, in whatever state, and shows its
// progress on screen meanwhile. Once the coordinator has answered, Wait outlasts any absence of it.
func (c *Client) Wait(ctx context.Context, id string, screen *console.Console) (jobs.Job, error) {
	var last jobs.Job
	start, lost, errorsFrom := time.Now(), false, math.MaxInt32
	for interval := firstPoll; ; interval = min(2*interval, retryInterval) {
		job, err := c.get(ctx, id, errorsFrom)
		switch {
		case errors.Is(err, ErrNoAnswer) && (last.ID != "" || time.Since(start) < firstContactPatience):
			if !lost {
				screen.Say("the coordinator does not answer; waiting for it")
			}
			lost = true
		case err != nil:
			return job, err
		case job.State.Ended() && errorsFrom == 0:
			return job, nil
		default:
			showChanges(screen, last, job)
			if last, lost = job, false; job.State.Ended() {
				errorsFrom = 0
				continue
			}
		}
		if err := pause.For(ctx, interval); err != nil {
			return last, err
		}
	}
}

func showChanges(screen *console.Console, last, job jobs.Job) {
	var shownUntil time.Time
	if n := len(last.Notices); n > 0 {
		shownUntil = last.Notices[n-1].Time
	}
	for _, notice := range job.Notices {
		if notice.Time.After(shownUntil) {
			screen.Say(notice.Text)
		}
	}
	if job.Round != last.Round {
		text := fmt.Sprintf("round %d/%d", job.Round, job.Rounds)
		if job.LatestError != nil {
			text += latestError(job)
		}
		screen.Progress(job.Round, job.Rounds, text)
	}
	if job.Waiting != "" && job.Waiting != last.Waiting {
		screen.Say(job.Waiting)
	}
}

func latestError(job jobs.Job) string {
	if job.Task == metric.Regression {
		return fmt.Sprintf("  RMSE %.4g", *job.LatestError)
	}
	return fmt.Sprintf("  error %.4f", *job.LatestError)
}
