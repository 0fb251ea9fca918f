//go:build compat

package compat

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReleasedNodeIsLeftOutOfARegression(t *testing.T) {
	t.Parallel()
	job := slices.Concat(smallJobs["mlp on a table"], []string{"--label", "spend", "--rounds", "3"})
	g := today(t).withData()
	want := g.train(job)

	released := release(t).node()
	g.List(released, g.node())
	outcome := g.try(slices.Concat([]string{"train", "--nodes", "nodes.txt", "--out", "spread.npz"}, job)...)
	require.Zero(t, outcome.Status, outcome.Stderr)
	assert.Equal(t, want, g.Digest("spread.npz"))
	assert.Contains(t, outcome.Stderr, "does not know mlp regression; upgrade it")

	s := g.service()
	release(t).node("--join", s.Address())
	g.node("--join", s.Address())
	id := s.submit(job)
	assert.Equal(t, want, s.model(id))
	assert.Regexp(t, `"task":"regression","training_rows":320,"validation_rows":80,"metrics":\{"rmse":`, s.jobs("show", id, "--json"))

	refused := release(t).try("predict", g.Path("spread.npz"), g.Path("table.csv"))
	assert.Contains(t, refused.Stderr, "upgrade gaggle")
}
