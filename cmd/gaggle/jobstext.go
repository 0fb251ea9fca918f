package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/metric"
	"github.com/gaggle/gaggle/jobs"
)

func printJobs(w io.Writer, list []jobs.Job) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	printRow(table, "ID", "STATE", "KIND", "ROUND", "ERROR", "SUBMITTED", "DATA")
	for _, job := range list {
		state := string(job.State)
		if job.State == jobs.Running && job.WaitingFor != "" {
			state += " (waiting for " + job.WaitingFor + ")"
		}
		printRow(table, job.ID, state, job.Kind, cmp.Or(roundText(job), "-"), cmp.Or(errorText(job), "-"), timeText(job.Submitted), job.Name)
	}
	return table.Flush()
}

func printJob(w io.Writer, job jobs.Job) error {
	measured := "validation error"
	if job.Scores != nil && job.OnTrainingRows {
		measured = "training error"
	}
	lines := [][2]string{
		{"id", job.ID}, {"kind", job.Kind}, {"data", job.Name}, {"state", string(job.State)},
		{"cause", job.Cause}, {"waiting", job.Waiting}, {"round", roundText(job)}, {measured, errorText(job)},
		{"submitted", timeText(job.Submitted)}, {"started", timeText(job.Started)}, {"ended", timeText(job.Ended)},
		{"parameters", cmp.Or(string(job.UsedParams), string(job.Params))},
	}
	if job.Scores != nil {
		for _, line := range job.Lines() {
			lines = append(lines, [2]string{"scores", line})
		}
	}
	for _, notice := range job.Notices {
		lines = append(lines, [2]string{"notice", timeText(notice.Time) + "  " + notice.Text})
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, line := range lines {
		if line[1] != "" {
			printRow(table, line[:]...)
		}
	}
	return table.Flush()
}

// printRow keeps other users' text from steering this user's terminal.
func printRow(table *tabwriter.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = console.Printable(cell)
	}
	fmt.Fprintln(table, strings.Join(cells, "\t"))
}

func roundText(job jobs.Job) string {
	if job.Rounds == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", job.Round, job.Rounds)
}

func errorText(job jobs.Job) string {
	if rate := cmp.Or(job.ValidationError, job.LatestError); rate != nil {
		return metric.Format(*rate)
	}
	return ""
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}
