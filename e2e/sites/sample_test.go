package sites

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sampleJobs leave nothing to the defaults, which a later release may change.
var sampleJobs = map[string]struct {
	flags string
	// stopped is the last round that the sample has.
	stopped int
}{
	"trees": {"--model trees --eta 0.2 --ensemble 1 --depth 3 --bins 32 --row-share 0.8 --column-share 1 --patience 0", 4},
	"mlp": {"--model mlp --eta 0.1 --ensemble 1 --hidden 8 --epochs 2 --batch 8 --momentum 0.5 --smoothing 0.05 " +
		"--weight-decay 0.0001 --noise 0.01 --local-steps 16", 2},
}

// These jobs lost a site half way. Never regenerate the sample.
func TestFormat1CheckpointsOfSitesResume(t *testing.T) {
	t.Parallel()
	for name, sample := range sampleJobs {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			require.NoError(t, os.CopyFS(s.head.Dir, os.DirFS("testdata/checkpoint-v1")))
			for _, id := range []string{"north", "south"} {
				s.site(id, s.head.Read(id+".csv"), "--min-count", "5")
			}
			job := strings.Fields(sample.flags + " --label disease --rounds 12 --holdout 0.2 --seed 7")
			got, want := s.train(job, "--checkpoint", "saved").Result(), s.train(job).Result()
			assert.Equal(t, sample.stopped, got.ResumedFrom)
			// Another kernel rounds otherwise, which may move a row or two.
			assert.InDeltaSlice(t, want.Errors, got.Errors, 0.036)
			assert.Less(t, got.ValidationError, got.Errors[0]-0.1, "a flat curve would prove nothing")
		})
	}
}
