package store

import (
	"encoding/json"
	"time"

	"github.com/gaggle/gaggle/internal/learn/metric"
)

// A Record is what is kept in memory of every job, so it is small.
type Record struct {
	ID   uint64 `json:"id"`
	Kind string `json:"kind"`
	Name string `json:"name"`
	Key  string `json:"key,omitzero"`
	// Params stays raw so that a job outlives a change to the parameters' ranges.
	Params  json.RawMessage `json:"parameters"`
	Spec    json.RawMessage `json:"spec,omitzero"`
	Uploads []string        `json:"uploads,omitzero"`

	State     string    `json:"state"`
	Cause     string    `json:"cause,omitzero"`
	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`

	Round       int      `json:"round"`
	Rounds      int      `json:"rounds"`
	Shards      int      `json:"shards,omitzero"`
	ResumedFrom int      `json:"resumed_from_round,omitzero"`
	LatestError *float64 `json:"latest_error,omitzero"`

	ValidationError *float64        `json:"validation_error,omitzero"`
	Task            string          `json:"task,omitzero"`
	Scores          *metric.Scores  `json:"scores,omitzero"`
	UsedParams      json.RawMessage `json:"used_parameters,omitzero"`

	// Crashes counts the deaths of the process that the job has been running at
	// since it was last seen to pass the round Furthest.
	Crashes  int `json:"crashes,omitzero"`
	Furthest int `json:"furthest,omitzero"`
}

// A History is the part of a job that grows. An ended job's is read on demand.
type History struct {
	Errors  []float64       `json:"errors,omitzero"`
	Notices []Notice        `json:"notices,omitzero"`
	Detail  json.RawMessage `json:"detail,omitzero"`
}

// A Notice is a message to a job's owner.
type Notice struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

// An Upload describes a table in the uploads folder.
type Upload struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Received time.Time `json:"received"`
}
