package sites

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestMain(m *testing.M) {
	rig.Overlap()
	m.Run()
}

// The flags of a quick job for each family.
var (
	trees = []string{"--label", "disease", "--model", "trees", "--rounds", "12", "--ensemble", "1", "--depth", "3"}
	mlp   = []string{"--label", "disease", "--model", "mlp", "--rounds", "12", "--ensemble", "1", "--hidden", "8"}
	auto  = []string{"--label", "disease", "--model", "auto", "--rounds", "2", "--ensemble", "2"}
)

// A study is a coordinator's machine and port, and the sites that dial it.
type study struct {
	t     *testing.T
	head  rig.Machine
	port  string
	sites []*site
}

func newStudy(t *testing.T) *study {
	t.Parallel()
	rig.KeepProcessesSmall(t)
	return &study{t: t, head: rig.NewMachine(t), port: rig.Port(t)}
}

// A site is a process on a machine of its own, which dials through a line.
type site struct {
	*gaggletest.Process
	machine rig.Machine
	line    *rig.Line
	// file is the absolute path of its table "patients".
	id, file string
	flags    []string
}

// Every site's path has the secret in its folder and in its file.
const tableFile = secret + "-records/" + secret + "-patients.csv"

// site starts one that offers a file with these contents.
func (s *study) site(id, contents string, flags ...string) *site {
	s.t.Helper()
	machine := rig.NewMachine(s.t)
	added := &site{machine: machine, line: rig.NewLine(s.t, s.port), id: id, file: machine.Path(tableFile), flags: flags}
	require.NoError(s.t, os.Mkdir(filepath.Dir(added.file), 0o755))
	added.write(contents)
	added.start()
	s.sites = append(s.sites, added)
	return added
}

// twoSites starts the sites north and south.
func (s *study) twoSites(flags ...string) (north, south *site) {
	return s.site("north", rig.Patients(1, 200).CSV(), flags...), s.site("south", rig.Patients(2, 100).CSV(), flags...)
}

func (s *site) write(contents string) { s.machine.Write(tableFile, contents) }

func (s *site) start() {
	s.Process = s.machine.Start(append([]string{"site", "patients=" + s.file, "--join", "127.0.0.1:" + s.line.Port, "--id", s.id, "--threads", "1"}, s.flags...)...)
	s.Await("msg=offering")
}

// onSites are the arguments that put a command on all sites so far. Later flags override them.
func (s *study) onSites(flags ...string) []string {
	args := []string{"site:patients", "--listen", s.port}
	if !slices.Contains(flags, "--sites") {
		args = append(args, "--sites", strconv.Itoa(len(s.sites)))
	}
	return append(args, flags...)
}

func (s *study) train(job []string, flags ...string) rig.Training {
	return s.head.Train(s.onSites(slices.Concat(job, flags, []string{"--threads", "1"})...)...)
}

// run takes a command, with any arguments that come before the data, to its end.
func (s *study) run(command string, flags ...string) gaggletest.Outcome {
	s.t.Helper()
	return s.head.Gaggle(append(strings.Fields(command), s.onSites(flags...)...)...)
}

func (s *study) requireFailure(job *gaggletest.Process, cause string) {
	s.t.Helper()
	require.Equal(s.t, 1, job.Wait(), job.Output())
	require.Regexp(s.t, "(?m)^gaggle: .*"+cause, job.Output())
}

// halfway is a number of tasks that takes a quick job past its first round, and not to its end.
func halfway(job []string) int {
	switch {
	case slices.Contains(job, "mlp"):
		return 6
	case slices.Contains(job, "auto"):
		return 600 // Its trees and its networks are both at work from about task 593 to task 610.
	}
	return 30
}

// caught starts a job and holds back one of its tasks for a site, so that the job is sure to be half done.
func (s *study) caught(at *site, job []string, start func()) chan<- rig.Verdict {
	s.t.Helper()
	sprung := at.line.Trap(rig.Task, halfway(job))
	start()
	select {
	case verdict := <-sprung:
		return verdict
	case <-time.After(gaggletest.Patience):
		require.FailNow(s.t, "the job never sent so many tasks")
		return nil
	}
}

// await asks from the test's goroutine, so that done may fail the test.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(gaggletest.Patience); !done(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "still waiting for %s", what)
	}
}

// A siteScore is an item of "sites" in a command's JSON.
type siteScore struct {
	ID           string             `json:"id"`
	TrainingRows int                `json:"training_rows"`
	Validation   int                `json:"validation_rows"`
	Metrics      map[string]float64 `json:"metrics"`
	BytesSent    int                `json:"bytes_sent"`
}

func siteScores(t *testing.T, report string) []siteScore {
	t.Helper()
	var parsed struct{ Sites []siteScore }
	require.NoError(t, json.Unmarshal([]byte(report), &parsed), report)
	return parsed.Sites
}

// workbook gives a table as an xlsx file, with more sheets beside its own.
func workbook(t *testing.T, table rig.Table, sheet string, others ...string) string {
	t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	require.NoError(t, book.SetSheetName("Sheet1", sheet))
	for row, cells := range table {
		values := make([]any, len(cells))
		for column, cell := range cells {
			values[column] = cell
			if number, err := strconv.ParseFloat(cell, 64); err == nil {
				values[column] = number
			}
		}
		require.NoError(t, book.SetSheetRow(sheet, "A"+strconv.Itoa(row+1), &values))
	}
	for _, other := range others {
		_, err := book.NewSheet(other)
		require.NoError(t, err)
		require.NoError(t, book.SetCellValue(other, "A1", other))
	}
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.String()
}

func (s *study) awaitCheckpoint(folder string) {
	s.t.Helper()
	await(s.t, "a checkpoint", func() bool {
		found, err := filepath.Glob(s.head.Path(folder + "/*.ckpt"))
		require.NoError(s.t, err)
		return len(found) > 0
	})
}
