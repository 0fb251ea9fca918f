package coordinator_test

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
)

// sampleJobs leaves nothing to the defaults, which a later release may change.
func sampleJobs() [][]string {
	return [][]string{
		{"model=classic", "classes=3", "eta=0.01"},
		{
			"model=mlp", "eta=0.1", "batch=8", "momentum=0.5", "smoothing=0.05", "weight_decay=0.0001",
			"noise=0.01", "ensemble=2", "seed=7",
		},
	}
}

// enterSample works in a copy of checkpoints that the first release wrote. Never regenerate them.
func enterSample(t *testing.T) *coordinator.Checkpoints {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/checkpoint-v1")))
	t.Chdir(dir)
	return openCheckpoints(t, "saved")
}

func requireSimilarErrors(t *testing.T, want, got *coordinator.Result) {
	t.Helper()
	// Another kernel rounds otherwise, which may move a row or two.
	require.InDeltaSlice(t, want.Errors, got.Errors, 0.021)
	require.Less(t, slices.Min(want.Errors), want.Errors[0]-0.1, "a flat curve would prove nothing")
}

// These jobs were interrupted after round 4 of 6.
func TestFormat1CheckpointsResume(t *testing.T) {
	checkpoints := enterSample(t)
	for _, settings := range sampleJobs() {
		p := small(t, "data", settings...)
		got, _ := trainLocally(t, coordinator.Job{Params: p, Checkpoints: checkpoints})
		want, _ := trainLocally(t, coordinator.Job{Params: p})
		require.Equal(t, 4, got.ResumedFrom)
		requireSimilarErrors(t, want, got)
	}
}

// These gained their second shard after round 6, and were interrupted after round 10.
func TestFormat1CheckpointsOfAFollowedFolderResume(t *testing.T) {
	checkpoints := enterSample(t)
	for _, settings := range sampleJobs() {
		live := t.TempDir()
		deliver := func(name string) {
			text, err := os.ReadFile("data/" + name)
			require.NoError(t, err)
			write(t, live+"/"+name, string(text))
		}
		deliver("validate_letters.txt")
		deliver("train_letters1.txt")
		settings = append(settings, "follow=true")
		want, _, err := follow(t, coordinator.Job{Params: small(t, live, settings...)}, func() { deliver("train_letters2.txt") }, finish(t, live))
		require.NoError(t, err)

		finish(t, "data")()
		got, _ := trainLocally(t, coordinator.Job{Params: small(t, "data", settings...), Checkpoints: checkpoints})
		require.Equal(t, 10, got.ResumedFrom)
		requireSimilarErrors(t, want, got)
	}
}

// This job gained its second shard after round 6 and was stopped after round 12. Both shards were then deleted.
// Never regenerate the sample.
func TestFormat1CopiesOfShardsResume(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/copies-v1")))
	t.Chdir(dir)
	arrive(t, "data", 3)()
	finish(t, "data")()
	p := small(t, "data", "model=classic", "classes=3", "eta=0.01", "follow=true")
	got, _ := trainLocally(t, coordinator.Job{Params: p, Checkpoints: openCheckpoints(t, "saved")})
	require.Equal(t, []int{12, 18, 3}, []int{got.ResumedFrom, got.Round, got.Shards})
	require.Less(t, got.ValidationError(), got.Errors[0]-0.1)
}
