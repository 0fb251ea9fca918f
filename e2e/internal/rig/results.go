package rig

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// A Report is what `gaggle train --json` prints, and a digest of the model that it saved.
type Report struct {
	ValidationError float64   `json:"validation_error"`
	Errors          []float64 `json:"errors"`
	ResumedFrom     int       `json:"resumed_from_round"`
	Model           string    `json:"-"`
}

// A Training is a `gaggle train` that coordinates its own job.
type Training struct {
	*gaggletest.Process
	machine Machine
}

const modelFile = "model.npz"

// Train starts a job. One at a time may finish on a machine.
func (m Machine) Train(args ...string) Training {
	m.t.Helper()
	return Training{m.Start(slices.Concat([]string{"train", "--json", "--out", modelFile}, args)...), m}
}

// AwaitRound waits until a round has finished.
func (job Training) AwaitRound(round int) {
	job.machine.t.Helper()
	job.Await(fmt.Sprintf(`(?m)^round %d/`, round))
}

// Result waits for the job to succeed.
func (job Training) Result() Report {
	t := job.machine.t
	t.Helper()
	require.Zero(t, job.Wait(), job.Output())
	var report Report
	require.NoError(t, json.Unmarshal([]byte(job.Await(`(?m)^\{.*\}$`)[0]), &report))
	report.Model = job.machine.Digest(modelFile)
	return report
}

// Digest stands for a file's bytes.
func (m Machine) Digest(name string) string {
	m.t.Helper()
	return fmt.Sprintf("%x", sha256.Sum256([]byte(m.Read(name))))
}

// RequireSameModel fails unless two jobs had the same error after every round, and
// saved the same file. Whether one of them was resumed makes no difference.
func RequireSameModel(t testing.TB, want, got Report) {
	t.Helper()
	got.ResumedFrom = want.ResumedFrom
	require.Equal(t, want, got)
}

// Numbers returns the first group of each match in a process's output.
func Numbers(t testing.TB, p *gaggletest.Process, pattern string) []float64 {
	t.Helper()
	var numbers []float64
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.Output(), -1) {
		number, err := strconv.ParseFloat(match[1], 64)
		require.NoError(t, err)
		numbers = append(numbers, number)
	}
	return numbers
}

// Answer waits for a client to succeed, and returns the error rate that it printed.
// The client is Python's, or `gaggle train --coordinator --json`.
func Answer(t testing.TB, client *gaggletest.Process) float64 {
	t.Helper()
	require.Zero(t, client.Wait(), client.Output())
	numbers := Numbers(t, client, `(?m)^(?:\{"validation_error":)?([\d.]+)`)
	require.Len(t, numbers, 1, client.Output())
	return numbers[0]
}
