package sites

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
)

func TestBothEndsAccountForAJob(t *testing.T) {
	s := newStudy(t)
	s.twoSites("--withhold", "pressure")
	job := s.train(trees, "--ignore", "stay")
	report := job.Result()
	scores := siteScores(t, job.Await(`(?m)^\{.*\}$`)[0])
	require.Len(t, scores, 2)

	wrong, measured := 0.0, 0
	for i, rows := range []int{200, 100} {
		site, score := s.sites[i], scores[i]
		assert.Equal(t, site.id, score.ID)
		assert.Equal(t, rows, score.TrainingRows+score.Validation)
		assert.Contains(t, score.Metrics, "auc")
		wrong, measured = wrong+score.Metrics["error"]*float64(score.Validation), measured+score.Validation

		logged, err := strconv.Atoi(site.Await(`msg="job ended" job=\w+ asked_by=127.0.0.1:` + site.line.Port +
			` certified=false table=patients label=disease columns=age,ward bytes_sent=(\d+)`)[1])
		require.NoError(t, err)
		// The site also counts its reply to the job's end, and the line also carries yamux's frames.
		assert.InDelta(t, score.BytesSent, logged, 100)
		onLine := len(slices.Concat(site.line.Sent()...))
		assert.Less(t, logged, onLine)
		assert.Greater(t, logged, onLine/2)
	}
	assert.InDelta(t, report.ValidationError, wrong/float64(measured), 1e-9)
}

func TestEvalOnSitesGivesThePooledScores(t *testing.T) {
	s := newStudy(t)
	north, south := s.twoSites()
	trainElsewhere(s, rig.Patients(3, 100))
	onSites, pooled := s.run("eval model.npz"), s.head.Gaggle("eval", "model.npz", north.file, south.file)
	require.Zero(t, onSites.Status, onSites.Stderr)
	classes, _, found := strings.Cut(pooled.Stdout, "\nSCORE")
	require.True(t, found, pooled.Stdout)
	assert.Contains(t, onSites.Stdout, classes)
	assert.Regexp(t, `(?m)^north .* 200 `, onSites.Stdout)
	south.Await(`msg="job ended" .* label=disease columns=age,pressure,stay,ward bytes_sent=[1-9]`)
}

func TestEvalNamesASiteThatAddsNoRow(t *testing.T) {
	s := newStudy(t)
	s.site("north", rig.Patients(1, 100).CSV())
	s.site("south", rig.Patients(2, 100).CSV(), "--withhold", "disease")
	trainElsewhere(s, rig.Patients(3, 100))
	outcome := s.run("eval model.npz")
	require.Zero(t, outcome.Status, outcome.Stderr)
	assert.Contains(t, outcome.Stderr, "warning: site south has no row with a label")
	assert.NotContains(t, outcome.Stderr, "site north has no row")
}

func TestTheFormOfASitesFileChangesNoModel(t *testing.T) {
	s := newStudy(t)
	_, south := s.twoSites()
	want, patients := s.train(trees).Result(), rig.Patients(2, 100)
	backwards := slices.Clone(patients)
	slices.Reverse(backwards[1:])
	for name, contents := range map[string]string{
		"another order of columns": patients.Select("disease", "ward", "age", "stay", "pressure").CSV(),
		"another order of rows":    backwards.CSV(),
		"a workbook":               workbook(t, patients, "Patients"),
		"Parquet":                  parquetFile(t, patients),
		"decimal commas":           strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace(patients.CSV()),
	} {
		south.write(contents)
		assert.Equal(t, want, s.train(trees).Result(), name)
	}
}

// parquetFile gives each column the type that pandas would.
func parquetFile(t *testing.T, patients rig.Table) string {
	type patient struct {
		Age      int64   `parquet:"age"`
		Pressure float64 `parquet:"pressure"`
		Ward     string  `parquet:"ward,dict"`
		Stay     float64 `parquet:"stay"`
		Disease  string  `parquet:"disease"`
	}
	rows := make([]patient, len(patients)-1)
	for i, cells := range patients[1:] {
		_, err := fmt.Sscan(strings.Join(cells, " "), &rows[i].Age, &rows[i].Pressure, &rows[i].Ward, &rows[i].Stay, &rows[i].Disease)
		require.NoError(t, err)
	}
	var file strings.Builder
	require.NoError(t, parquet.Write(&file, rows))
	return file.String()
}

func TestASiteMayHaveOneClassAndAnEmptyColumn(t *testing.T) {
	t.Parallel()
	patients := rig.Patients(2, 200).With("pressure", func(int, string) string { return "" })
	patients = slices.DeleteFunc(patients, func(row []string) bool { return row[4] == "no" })
	for name, job := range map[string][]string{"trees": trees, "mlp": mlp, "auto": auto} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			s.site("north", rig.Patients(1, 300).CSV())
			s.site("south", patients.CSV())
			training := s.train(job)
			assert.Less(t, training.Result().ValidationError, 0.25)
			south := siteScores(t, training.Await(`(?m)^\{.*\}$`)[0])[1]
			assert.Equal(t, len(patients)-1, south.TrainingRows+south.Validation)
			assert.NotContains(t, south.Metrics, "auc")
		})
	}
}

func TestInspectShowsWhereSitesDiffer(t *testing.T) {
	s := newStudy(t)
	s.twoSites()
	s.site("west", rig.Patients(3, 100).
		With("disease", func(int, string) string { return "yes" }).
		With("stay", func(int, string) string { return "" }).
		With("age", func(row int, _ string) string { return fmt.Sprint(12 * (20 + row*7%60)) }).CSV())
	outcome := s.run("inspect", "--label", "disease")
	require.Zero(t, outcome.Status, outcome.Stderr)
	_, differences, _ := strings.Cut(outcome.Stdout, "Where the sites differ")
	for _, subject := range []string{"“(yes|no)”", "“stay”", "“age”"} {
		assert.Regexp(t, subject+".*west|west.*"+subject, differences)
	}
	assert.NotContains(t, differences, "“pressure”")
}

func TestAColumnThatDoesNotFitIsNamedBeforeTraining(t *testing.T) {
	t.Parallel()
	patients := rig.Patients(2, 100)
	for cause, table := range map[string]rig.Table{
		"“ward” is missing or withheld at site south; .* --ignore ward": patients.Select("age", "pressure", "stay", "disease"),
		"“ward” holds numbers at site south but words at site north":    patients.With("ward", func(row int, _ string) string { return strconv.Itoa(row % 3) }),
	} {
		t.Run(cause, func(t *testing.T) {
			s := newStudy(t)
			s.site("north", rig.Patients(1, 100).CSV())
			s.site("south", table.CSV())
			job := s.train(trees)
			s.requireFailure(job.Process, cause)
			assert.NotContains(t, job.Output(), "round 0")
			assert.Len(t, s.train(trees, "--ignore", "ward").Result().Errors, 13, "the advice works")
		})
	}
}
