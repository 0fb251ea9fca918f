//go:build compat

package compat

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAReleasedNodeIsLeftOutOfARegression(t *testing.T) {
	t.Parallel()
	job := slices.Concat(smallJobs["mlp on a table"], []string{"--label", "spend", "--rounds", "3"})
	g := today(t).withData()
	want := g.train(job)

	released := release(t).node()
	g.List(released, g.node())
	assert.Equal(t, want, g.train(job, "--nodes", "nodes.txt"))

	// So short a job can end before the released node has answered its probe, and then has nothing to say.
	endless := g.start(slices.Concat([]string{"train", "--nodes", "nodes.txt"}, job, []string{"--rounds", "1000000"})...)
	endless.Await("left out of this job: this version of gaggle does not know mlp regression; upgrade it")
	endless.Kill()

	s := g.service()
	release(t).node("--join", s.Address()).Await("msg=joined")
	g.node("--join", s.Address()).Await("msg=joined")
	id := s.submit(job)
	assert.Equal(t, want, s.model(id))
	assert.Regexp(t, `"task":"regression","training_rows":320,"validation_rows":80,"metrics":\{"rmse":`, s.jobs("show", id, "--json"))

	refused := release(t).try("predict", g.Path("model.npz"), g.Path("table.csv"))
	assert.Contains(t, refused.Stderr, "upgrade gaggle")
}
