package sites

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/data/table"
)

func TestAJobSaysWhomItWaitsFor(t *testing.T) {
	t.Parallel()
	for sites, messages := range map[string][2]string{
		"2":           {"2 sites with the table patients", "1 more site with the table patients, beside site north"},
		"south,north": {"sites north, south with the table patients", "site south with the table patients"},
	} {
		t.Run(sites, func(t *testing.T) {
			s := newStudy(t)
			job := s.train(trees, "--sites", sites)
			job.Await("(?m)^waiting for " + messages[0] + "$")
			s.site("north", rig.Patients(1, 100).CSV())
			job.Await("(?m)^waiting for " + messages[1] + "$")
			s.site("south", rig.Patients(2, 100).CSV())
			assert.Len(t, job.Result().Errors, 13)
		})
	}
}

func TestASiteMayStartBeforeItsCoordinator(t *testing.T) {
	s := newStudy(t)
	s.head.Write("patients.csv", rig.Patients(1, 100).CSV())
	early := s.head.Start("site", "patients=patients.csv", "--join", "127.0.0.1:"+s.port, "--id", "early")
	early.Await("cannot reach the coordinator; still trying")
	assert.Len(t, s.train(trees, "--sites", "early").Result().Errors, 13)
	early.Await("the coordinator has gone; dialling again")
}

func TestAJobGivesUpOnASiteThatNeverComes(t *testing.T) {
	s := newStudy(t)
	s.requireFailure(s.train(trees, "--sites", "north", "--site-timeout", "1ms").Process, "waited 1ms for site north with the table patients")
}

func TestAJobPointsToASiteWithAnotherTable(t *testing.T) {
	s := newStudy(t)
	s.site("north", rig.Patients(1, 20).CSV())
	job := s.head.Start("inspect", "site:patient", "--listen", s.port, "--sites", "1")
	job.Await(`waiting for 1 site with the table patient \(site north offers only patients\)`)
}

// interrupt kills a site in the middle of a job.
func (s *study) interrupt(victim *site, job []string, flags ...string) (training rig.Training) {
	s.t.Helper()
	verdict := s.caught(victim, job, func() { training = s.train(job, flags...) })
	victim.Kill()
	verdict <- rig.Cut
	return training
}

func TestAJobWaitsForASiteThatIsAway(t *testing.T) {
	t.Parallel()
	for name, job := range map[string][]string{"trees": trees, "mlp": mlp, "auto": auto} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			_, south := s.twoSites()
			want := s.train(job).Result()

			training := s.interrupt(south, job)
			training.Await("warning: site south is away, and its rows are nowhere else; waiting for it for up to 10m")
			require.Contains(t, training.Output(), "round 1/", "the site was killed in round 1; raise halfway")
			south.start()
			rig.RequireSameModel(t, want, training.Result())
			assert.Contains(t, training.Output(), "site south is back")
		})
	}
}

func TestASiteDialsAgainWhenItsLineIsCut(t *testing.T) {
	s := newStudy(t)
	_, south := s.twoSites()
	want := s.train(trees).Result()
	var training rig.Training
	s.caught(south, trees, func() { training = s.train(trees) }) <- rig.Cut
	rig.RequireSameModel(t, want, training.Result())
	south.Await(`msg="job interrupted"`)
}

// giveUp leaves a checkpoint in the folder "saved", and south dead. The timeout also bounds the wait for
// the sites to join, so a job that has not seen them in time is started again.
func (s *study) giveUp(south *site, job []string) {
	s.t.Helper()
	sprung := south.line.Trap(rig.Task, halfway(job))
	await(s.t, "a job that its sites join in time", func() bool {
		training := s.train(job, "--checkpoint", "saved", "--site-timeout", "1s")
		select {
		case verdict := <-sprung:
			south.Kill()
			verdict <- rig.Cut
			s.requireFailure(training.Process, `gave up on site south after waiting for 1s \(--site-timeout\)`)
			return true
		case <-training.Exited():
			s.requireFailure(training.Process, "waited 1s for")
			return false
		}
	})
	require.NoFileExists(s.t, s.head.Path("model.npz"))
}

func TestAJobResumesAfterItsSiteTimeout(t *testing.T) {
	t.Parallel()
	for name, job := range map[string][]string{"trees": trees, "mlp": mlp} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			_, south := s.twoSites()
			s.giveUp(south, job)
			south.start()
			got := s.train(job, "--checkpoint", "saved").Result()
			assert.Positive(t, got.ResumedFrom)
			assert.Less(t, got.ResumedFrom, 12)
			rig.RequireSameModel(t, s.train(job).Result(), got)
		})
	}
}

func TestASiteWhoseRowsHaveChangedIsNamed(t *testing.T) {
	s := newStudy(t)
	_, south := s.twoSites()
	training := s.interrupt(south, trees, "--checkpoint", "saved")
	south.write(withCell(rig.Patients(2, 100), "pressure", 7, "120.05").CSV())
	south.start()
	s.requireFailure(training.Process, "the rows of site south have changed since the job began")

	again := s.train(trees, "--checkpoint", "saved")
	assert.Zero(t, again.Result().ResumedFrom)
	assert.Contains(t, again.Output(), "warning: the rows of site south have changed since the last checkpoint")
}

func TestAJobNeverGoesOnWithoutASiteInSilence(t *testing.T) {
	s := newStudy(t)
	_, south := s.twoSites()
	var training rig.Training
	verdict := s.caught(south, trees, func() { training = s.train(trees, "--checkpoint", "saved") })
	s.site("west", rig.Patients(3, 100).CSV())
	training.Await("warning: site west also offers patients, but is not among the sites that this job began with")
	verdict <- rig.Pass
	training.Result()

	without := s.train(trees, "--checkpoint", "saved", "--sites", "north,west")
	assert.Zero(t, without.Result().ResumedFrom)
	assert.Contains(t, without.Output(), "the last checkpoint is of a job with site south, which this one lacks")
}

func TestRowsThatChangeBetweenTheScansOfAReportAreNamed(t *testing.T) {
	s := newStudy(t)
	s.head.Write("all.csv", rig.Patients(1, 60).CSV())
	require.Zero(t, s.head.Gaggle("train", "all.csv", "--label", "disease", "--model", "trees", "--rounds", "3", "--out", "model.npz").Status)
	behind := &study{t: t, head: s.head, port: rig.Port(t)}
	south := behind.site("south", rig.Patients(2, 60).CSV())
	changing := mockSite{SiteService: relay{behind.asker().callsOn}, applies: func(*link.Request) bool {
		assert.NoError(t, os.WriteFile(south.file, []byte(rig.Patients(3, 60).CSV()), 0o600))
		return false
	}}
	job := s.head.Start(append([]string{"eval", "model.npz"}, s.onSites("--sites", "south", "--report", "report.html")...)...)
	session, err := s.dialAsSite(job, nil)
	require.NoError(t, err)
	go answerCalls(session, changing)
	s.requireFailure(job, "the rows of site south have changed")
}

func TestRowsThatAreAskedForTwiceAreMadeOnce(t *testing.T) {
	s := newStudy(t)
	s.site("north", rig.Patients(1, 60).CSV())
	a, columns := s.asker(), []string{"age", "stay"}
	plan := table.Plan{
		Request: table.Request{Header: columns, Names: columns}, Labelling: &table.Labelling{Label: 1, Highest: 1e9, Used: []int{0}}, Codings: []table.Coding{{}},
		Schema: &table.Schema{
			Version: 2, Columns: []table.Column{{Name: "age", Position: 1, Scale: 1, Coded: true}},
			Label: "stay", LabelPosition: 2, Width: 2, Task: table.Regression, Target: table.Target{Scale: 1},
		},
	}
	// Rows that were made anew would show it by their number of validation rows.
	validationRows := func(number int32, watched int) int {
		reply, err := a.ask("patients", link.Request{Open: &link.Open{Rows: number, Model: "trees", Plan: plan, Watched: watched}})
		require.NoError(t, err)
		return reply.Opened.ValidationRows
	}
	assert.Equal(t, []int{10, 10, 20}, []int{validationRows(1, 10), validationRows(1, 20), validationRows(2, 20)})
}
