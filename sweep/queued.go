package sweep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/sweep/internal/hyperband"
)

// Kind names sweeps in the job queue.
const Kind = "sweep"

// A Request is the body of POST /api/sweeps.
type Request struct {
	Params params.Params `json:"parameters"`
	Spec
}

// ParseRequest refuses an unknown setting by its name.
func ParseRequest(body []byte) (request Request, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&request)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// Params decodes itself, so its fault comes without a field.
		name := cmp.Or(strings.TrimPrefix(mistyped.Field, "Spec."), "parameters")
		return request, &param.Error{Name: name, Cause: "cannot be a JSON " + mistyped.Value}
	}
	if err != nil {
		if name, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
			return request, &param.Error{Name: strings.Trim(name, `"`), Cause: "is not a setting of a sweep; a job's parameters go under \"parameters\""}
		}
	}
	return request, err
}

// ForQueue checks the request. settle is the queue's way to settle a job's model by its data.
func (r Request) ForQueue(settle func(params.Params) (params.Params, error)) (jobs.Request, error) {
	spec, err := r.Check()
	if err != nil {
		return jobs.Request{}, err
	}
	// What settle refuses, the queue does too, and in its own words.
	if settled, refused := settle(r.Params); refused == nil {
		if _, err := spec.rangesFor(settled); err != nil {
			return jobs.Request{}, err
		}
	}
	encoded, err := json.Marshal(spec)
	return jobs.Request{Kind: Kind, Params: r.Params, Spec: encoded}, err
}

// IdleDetail is the [jobs.Config.IdleDetail] of sweeps. The last report of a sweep
// that was cut short has trials under way, and none of them is any longer.
func IdleDetail(state jobs.State, detail json.RawMessage) json.RawMessage {
	var status Status
	if state == jobs.Finished || json.Unmarshal(detail, &status) != nil {
		return detail
	}
	for i, trial := range status.Trials {
		switch was := hyperband.State(trial.State); {
		case state.Ended() && was != hyperband.Finished && was != hyperband.Failed:
			status.Trials[i].State = string(hyperband.Stopped)
		case was == hyperband.Running:
			status.Trials[i].State = string(hyperband.Pending)
		}
	}
	detail, _ = json.Marshal(status) // It has just been read from JSON.
	return detail
}

// RunQueued is the [jobs.Runner] of sweeps. The job's detail is the sweep's [Status].
func RunQueued(ctx context.Context, attempt *jobs.Attempt) (jobs.Outcome, error) {
	s := Sweep{Coordinator: attempt.Coordinator, Job: attempt.Job(attempt.Params), Dir: attempt.Dir, share: attempt.Share}
	if err := json.Unmarshal(attempt.Spec, &s.Spec); err != nil {
		return jobs.Outcome{}, fmt.Errorf("reading the sweep's settings: %w", err)
	}
	s.Progress = func(status Status) {
		detail, _ := json.Marshal(status) // It holds only text and finite numbers.
		ranked, _ := metric.Named(status.Metric)
		attempt.Report(jobs.Progress{Task: ranked.Task, Round: status.Spent, Rounds: status.Budget, Detail: detail})
	}
	result, err := s.Run(ctx)
	if err != nil {
		return jobs.Outcome{}, err
	}
	trained, err := result.Winner.Model()
	return jobs.Outcome{
		ValidationError: result.ValidationError, Scores: &result.Scores, Params: result.Winner.Params,
		Model: trained, Learner: result.Winner.Learner, Schema: result.Winner.Schema, Result: result.Winner,
	}, err
}
