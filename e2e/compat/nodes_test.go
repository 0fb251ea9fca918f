//go:build compat

package compat

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReleasedAndCurrentProcessesWorkTogether(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ coordinator, node func(*testing.T) gaggle }{
		"a released node":        {today, release},
		"a released coordinator": {release, today},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forSmallJobs(t, func(t *testing.T, job []string) {
				job = append(job, "--rounds", "3")
				standard := release
				if job[0] != "small" && slices.Contains(job, "mlp") {
					standard = c.coordinator // The mlp of a table was corrected.
				}
				want := standard(t).withData().train(job)

				// The node has no data, and its certificates are the release's.
				g, authority := c.coordinator(t).withData(), release(t)
				authority.run("certs", "tls")
				node := c.node(t).node("--tls", authority.Path("tls"))
				g.Write("nodes.txt", "127.0.0.1,"+node.Port+",0,go,tls\n")
				assert.Equal(t, want, g.train(job, "--nodes", "nodes.txt", "--tls", authority.Path("tls")), "as an entry")

				s := g.service()
				c.node(t).node("--join", s.Address())
				assert.Equal(t, want, s.model(s.submit(job)), "as a member")
			})
		})

		t.Run(name+" and the other's clients", func(t *testing.T) {
			t.Parallel()
			g := c.coordinator(t).withData()
			s, client := g.service("--local"), g
			client.program = c.node(t).program
			g.List(client.node())
			job := []string{"train", "small", "--rounds", "3", "--classes", "4", "--json"}
			want := flatten(t, release(t).withData().run(job...))[".validation_error"]
			assert.NotEmpty(t, want)

			overThrift := client.run(append(job, "--nodes", "nodes.txt", "--coordinator", s.Address())...)
			assert.Equal(t, want, flatten(t, overThrift)[".validation_error"])
			s.gaggle = client
			assert.Equal(t, want, flatten(t, s.submit(job[1:], "--wait"))[".validation_error"])
		})
	}
}
