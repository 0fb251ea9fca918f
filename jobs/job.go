package jobs

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs/internal/store"
)

// State is a job's place in its life.
type State string

// The states.
const (
	Pending   State = "pending"
	Running   State = "running"
	Finished  State = "finished"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// States lists every state, in the order of a job's life.
func States() []State { return []State{Pending, Running, Finished, Failed, Cancelled} }

// Ended reports whether the state is final.
func (s State) Ended() bool { return s != Pending && s != Running }

// A Job is a snapshot of a job, as the HTTP API shows it. docs/api.md explains each field.
type Job struct {
	ID         string `json:"id"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	State      State  `json:"state"`
	Cause      string `json:"cause,omitzero"`
	WaitingFor string `json:"waiting_for,omitzero"`
	Waiting    string `json:"waiting,omitzero"`

	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`

	// The parameters are raw because a Thrift caller's may lie outside the API's ranges.
	Params     json.RawMessage `json:"parameters"`
	UsedParams json.RawMessage `json:"used_parameters,omitzero"`
	Spec       json.RawMessage `json:"spec,omitzero"`

	Round           int      `json:"round"`
	Rounds          int      `json:"rounds"`
	Shards          int      `json:"shards,omitzero"`
	ResumedFrom     int      `json:"resumed_from_round,omitzero"`
	LatestError     *float64 `json:"latest_error,omitzero"`
	ValidationError *float64 `json:"validation_error,omitzero"`
	// Task is known once the data is read, and Scores once the job has finished.
	Task string `json:"task,omitzero"`
	*coordinator.Scores

	// Lists leave these out.
	Errors  []float64       `json:"errors,omitzero"`
	Notices []Notice        `json:"notices,omitzero"`
	Detail  json.RawMessage `json:"detail,omitzero"`
	Findings
}

// A Notice is something that a job's owner should know.
type Notice struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

// An entry is a job in the queue's memory. The queue's mutex guards it.
type entry struct {
	store.Record
	// history is nil once the job has ended, its work has stopped and all of it is on disk.
	history *store.History
	// revision is the queue's at the entry's last change.
	revision uint64
	unsaved  bool

	caller *caller // of a Thrift job
	// While work is under way, stop ends it and stopped closes when it has.
	stop    func()
	stopped chan struct{}

	// onSites has the parameters of a running job whose rows are at sites, and awaited says which of them it lacks.
	onSites *params.Params
	awaited string

	waitsForShards bool
	waitsForDisk   bool
	waitingSince   time.Time
	// givesWay is set while its work is being stopped so that another job can have its turn.
	givesWay bool
}

func (e *entry) id() string   { return strconv.FormatUint(e.ID, 10) }
func (e *entry) state() State { return State(e.State) }

func (q *Queue) summary(e *entry) Job {
	job := Job{
		ID: e.id(), Kind: e.Kind, Name: e.Name, State: e.state(), Cause: e.Cause,
		Submitted: e.Submitted, Started: e.Started, Ended: e.Ended,
		Params: e.Params, UsedParams: e.UsedParams, Spec: e.Spec,
		Round: e.Round, Rounds: e.Rounds, Shards: e.Shards, ResumedFrom: e.ResumedFrom,
		LatestError: e.LatestError, ValidationError: e.ValidationError, Task: e.Task, Scores: e.Scores,
	}
	job.WaitingFor, job.Waiting = q.holdUp(e)
	return job
}

// holdUp says what a job waits for, as a word and as a sentence.
func (q *Queue) holdUp(e *entry) (word, sentence string) {
	switch {
	case e.state() == Pending:
		return "turn", "waiting for a running job to end"
	case e.state() != Running:
		return "", ""
	case e.waitsForDisk:
		return "disk", "training is done; waiting for room in the state folder to save the result"
	case e.waitsForShards:
		return "shards", "waiting for more shards; a file named _SUCCESS ends the job"
	case e.awaited != "":
		return "sites", "waiting for " + e.awaited
	case q.noNodes && e.caller == nil && e.onSites == nil:
		return "nodes", "waiting for a node: start 'gaggle compute PORT LOAD --join HOST:PORT', or give the coordinator --nodes or --local"
	}
	return "", ""
}
