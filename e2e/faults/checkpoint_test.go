//go:build unix

package faults

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// awaitCheckpoints returns the files in the folder "saved", oldest first, once there are enough.
func (s site) awaitCheckpoints(count int) (files []string) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		files, _ = filepath.Glob(s.Path("saved/*.ckpt")) // The pattern is sound.
		return len(files) >= count
	}, gaggletest.Patience, 20*time.Millisecond)
	return files
}

// interruptedJob starts the site's job with checkpoints, and signals it when it has saved two.
func (s site) interruptedJob(signal os.Signal, flags ...string) rig.Training {
	s.List(s.pacedNode("0", "--threads", "2"))
	job := s.trainOnNodes(append([]string{"--checkpoint", "saved"}, flags...)...)
	s.awaitCheckpoints(2)
	job.Signal(signal)
	job.Wait()
	return job
}

func TestAKilledJobGoesOnAnywhere(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"classic", "mlp"} {
		t.Run(model, func(t *testing.T) {
			s := newSite(t)
			flags := []string{"--model", model, "--hidden", "12", "--epochs", "2"}
			s.interruptedJob(syscall.SIGKILL, flags...)
			job := s.train(append(flags, "--checkpoint", "saved")...)
			resumed := s.requireFaultFree(job, flags...).ResumedFrom
			require.GreaterOrEqual(t, resumed, 2)
			require.Contains(t, job.Output(), "resuming from the checkpoint of round "+strconv.Itoa(resumed))
			require.Equal(t, 1+rounds-resumed, job.Count("  error "), "no round is run again")
		})
	}
}

func TestAnInterruptedJobLosesNoFinishedRound(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newSite(t)
			first := s.interruptedJob(signal)
			s.requireFailure(first.Process, "interrupted")
			require.Equal(t, first.Count("  error ")-1, s.requireFaultFree(s.train("--checkpoint", "saved")).ResumedFrom)
		})
	}
}

func TestAPythonClientCallsAKilledCoordinatorAgain(t *testing.T) {
	s := newSite(t)
	python := gaggletest.NewPythonPair(t, s.Dir, false)
	port := rig.Port(t)
	start := func(node *gaggletest.Process) (coordinator, client *gaggletest.Process) {
		s.List(node)
		coordinator = s.Coordinator(port, "1", "--checkpoint", "saved", "--out", "models")
		return coordinator, python.Client("127.0.0.1", port, "nodes.txt", "small", strconv.Itoa(rounds), "15")
	}
	coordinator, client := start(s.pacedNode("0"))
	s.awaitCheckpoints(1)
	coordinator.Kill()
	require.NotZero(t, client.Wait())

	coordinator, client = start(s.Node("0", "0"))
	want := s.train().Result()
	require.Equal(t, want.ValidationError, rig.Answer(t, client))
	coordinator.Await("resuming from the checkpoint of round [1-9]")
	require.Equal(t, want.Model, s.Digest(coordinator.Await(`model saved.* file=(\S+)\n`)[1]))
}

func TestTwoProcessesCannotShareACheckpointFolder(t *testing.T) {
	s := newSite(t)
	holder := s.Coordinator("0", "1", "--checkpoint", "saved")
	s.requireFailure(s.train("--checkpoint", s.Path("saved")).Process, "saved is in use by another process")
	s.requireFailure(s.Start("coordinator", "0", "1", "--bind", "127.0.0.1", "--checkpoint", "saved/"), "is in use by another process")
	holder.Kill()
	s.requireFaultFree(s.train("--checkpoint", "saved"))
}

func TestADamagedCheckpointIsPassedOver(t *testing.T) {
	t.Parallel()
	for _, damaged := range []int{1, 2} {
		t.Run(strconv.Itoa(damaged)+" of 2", func(t *testing.T) {
			s := newSite(t)
			s.interruptedJob(syscall.SIGINT)
			files := s.awaitCheckpoints(2)
			require.Len(t, files, 2)
			for _, file := range files[2-damaged:] {
				require.NoError(t, os.Truncate(file, 3000))
			}
			job := s.train("--checkpoint", "saved")
			resumed := s.requireFaultFree(job).ResumedFrom
			require.Equal(t, damaged, job.Count("passing over a damaged checkpoint"))
			require.Equal(t, damaged == 1, resumed > 0)
		})
	}
}
