package sites

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

const plantedRows = 120

// patientID is in no order, and has too many digits to arise by chance.
func patientID(row int) int { return 710_000_000_000_003 + row*37%plantedRows*1_234_567_891_237 }

// planted has names, ids of both kinds, and a ward and a disease that are one row short of being named.
func planted(seed uint64) rig.Table {
	rare := func(first int, value string) func(int, string) string {
		return func(row int, before string) string {
			if row >= first && row < first+4 {
				return secret + value
			}
			return before
		}
	}
	return rig.Patients(seed, plantedRows).
		With("ward", rare(10, "-ward")).
		With("disease", rare(20, "-fever")).
		With("name", func(row int, _ string) string { return fmt.Sprintf("%s%c%c Müller", secret, 'a'+row%26, 'a'+row/26) }).
		With("record", func(row int, _ string) string { return fmt.Sprintf("%s-%d-%04d", secret, seed, row) }).
		With("patient_id", func(row int, _ string) string { return strconv.Itoa(patientID(row)) })
}

func withCell(table rig.Table, column string, row int, cell string) rig.Table {
	return table.With(column, func(at int, before string) string {
		if at == row {
			return cell
		}
		return before
	})
}

// requireNoLeak searches all that the sites have sent, what the coordinator has printed, and its files.
func (s *study) requireNoLeak(printed ...string) {
	s.t.Helper()
	secrets, records := search{}.addWord(secret), [][]byte{[]byte(strings.Join(printed, "\n"))}
	for row := range plantedRows {
		secrets.addNumber(patientID(row))
	}
	for _, site := range s.sites {
		sent := site.messages(s.t)
		require.NotEmpty(s.t, search{}.addWord("patients").in(sent...), "nothing of site %s was recorded", site.id)
		assert.Empty(s.t, search{site.machine.Dir: "its folder"}.in(sent...))
		records = append(records, sent...)
	}
	files, err := filepath.Glob(s.head.Path("*.*"))
	require.NoError(s.t, err)
	for _, file := range files {
		records = append(records, []byte(s.head.Read(filepath.Base(file))))
	}
	require.Empty(s.t, secrets.in(records...))
}

func TestGoodRunsLeakNothing(t *testing.T) {
	t.Parallel()
	for name, job := range map[string][]string{"trees": trees, "mlp": mlp, "auto": auto} {
		for _, label := range []string{"disease", "stay"} {
			t.Run(name+" for "+label, func(t *testing.T) {
				s := newStudy(t)
				north := s.site("north", planted(1).CSV())
				s.site("south", workbook(t, planted(2), secret+" sheet", secret+" notes"))
				var printed []string
				for _, outcome := range []gaggletest.Outcome{
					s.run("train", slices.Concat(job, []string{"--label", label, "--out", "model.npz", "--report", "trained.html", "--json"})...),
					s.run("eval model.npz", "--importance", "--report", "measured.html"),
					s.run("inspect", "--label", label, "--model", name, "--json"),
				} {
					require.Zero(t, outcome.Status, outcome.Stderr)
					printed = append(printed, outcome.Stdout, outcome.Stderr)
				}
				s.requireNoLeak(printed...)
				assert.NotEmpty(t, search{}.addWord("cardiology").in(north.messages(t)...), "the search must find a value that is named")
				if label == "disease" {
					assert.Contains(t, printed[1], "left out 8 rows whose label no site names")
				}
			})
		}
	}
}

func TestAValueIsNamedFromMinCountOn(t *testing.T) {
	s := newStudy(t)
	north, south := s.site("north", planted(1).CSV(), "--min-count", "4"), s.site("south", planted(2).CSV())
	outcome := s.run("inspect", "--label", "disease", "--json")
	require.Zero(t, outcome.Status, outcome.Stderr)
	assert.NotEmpty(t, search{}.addWord(secret+"-fever").in(north.messages(t)...))
	assert.Empty(t, search{}.addWord(secret).in(south.messages(t)...))
	assert.Regexp(t, secret+`-fever","\w+":8\b`, outcome.Stdout, "south counts what north has named")
}

func TestAWithheldColumnLeaksNothing(t *testing.T) {
	s := newStudy(t)
	table := planted(1).With(secret+" doctor", func(row int, _ string) string { return secret + strconv.Itoa(row%2) })
	s.site("north", table.CSV(), "--withhold", secret+" doctor")
	job := s.train(trees, "--report", "trained.html")
	job.Result()
	s.requireNoLeak(job.Output())
}

// A spoiling is done to a site once it has started.
type spoiling func(*testing.T, *site)

func rewritten(contents string) spoiling { return func(_ *testing.T, s *site) { s.write(contents) } }

func replaced(with func(path string) error) spoiling {
	return func(t *testing.T, s *site) {
		require.NoError(t, os.Remove(s.file))
		require.NoError(t, with(s.file))
	}
}

func TestFailingRunsLeakNothing(t *testing.T) {
	t.Parallel()
	good, elsewhere := planted(2), &study{t: t, head: rig.NewMachine(t)}
	trainElsewhere(elsewhere, rig.Patients(3, 100))
	model := elsewhere.head.Read("model.npz")
	word := func(row int, _ string) string { return secret + strconv.Itoa(row) }
	day := func(row int, _ string) string { return fmt.Sprintf("2024-03-%02d", 1+row%28) }
	for name, c := range map[string]struct {
		spoil spoiling
		flags []string
		// said is in what training prints.
		said string
	}{
		"a word among numbers":     {rewritten(withCell(good, "age", 50, secret).CSV()), nil, `“age”.*south|south.*“age”`},
		"quotation marks in it":    {rewritten(withCell(good, "age", 50, `a”b“c” `+secret).CSV()), nil, `“age”.*south|south.*“age”`},
		"an id among numbers":      {rewritten(withCell(good, "age", 50, strconv.Itoa(patientID(50))+"x").CSV()), nil, `“age”.*south|south.*“age”`},
		"a word as the number":     {rewritten(withCell(good, "stay", 50, secret).CSV()), []string{"--label", "stay"}, `“stay”`},
		"a word of a forced type":  {rewritten(withCell(good, "age", 50, secret).CSV()), []string{"--type", "age=number"}, `“age”`},
		"a word among dates":       {rewritten(withCell(good.With("age", day), "age", 50, secret).CSV()), []string{"--type", "age=date"}, `“age”`},
		"a long row":               {rewritten(withCell(good, "age", 50, secret+",1,2").CSV()), nil, `site south: .*line 51`},
		"a short row":              {rewritten(good.CSV() + secret + ",1\n" + good[1:].CSV()), nil, `site south: .*line 122`},
		"an open quote":            {rewritten(withCell(good, "name", 50, `"`+secret).CSV()), nil, `site south: .*line 51`},
		"a title and a footer":     {rewritten("Patients of Dr " + secret + "\n\n" + good.CSV() + "\nSigned " + secret + "\n"), nil, `site south: `},
		"another encoding":         {rewritten(strings.ReplaceAll(good.CSV(), "ü", "\xfc")), nil, `site south: `},
		"a job's wrong encoding":   {rewritten(good.CSV()), []string{"--encoding", "utf-16le"}, `gaggle: site \w+: `},
		"a clash of types":         {rewritten(good.With("age", word).CSV()), nil, `“age” holds numbers at site north but words at site south`},
		"a missing column":         {rewritten(good.Select("name", "pressure", "ward", "stay", "disease", "record", "patient_id").CSV()), nil, `“age” is missing or withheld at site south`},
		"a lost header":            {rewritten(good[1:].CSV()), nil, `site south has none`},
		"a lost header of words":   {rewritten(secret + " Ann,cardiology,yes\nBob,surgery,no\nEve,surgery,no\n"), nil, `site south: .*another header`},
		"only rare labels":         {rewritten(good.CSV()), []string{"--label", "name"}, `gaggle: .*“name”`},
		"ids as classes":           {rewritten(good.CSV()), []string{"--label", "record", "--task", "classification"}, `gaggle: .*“record”`},
		"numbers as classes":       {rewritten(good.CSV()), []string{"--label", "patient_id", "--task", "classification"}, `gaggle: .*“patient_id”`},
		"ids as categories":        {rewritten(good.CSV()), []string{"--type", "record=category,name=category,patient_id=category"}, `“record”`},
		"an empty file":            {rewritten(""), nil, `gaggle: site south: `},
		"a damaged workbook":       {rewritten(workbook(t, good, secret)[:3000]), nil, `gaggle: site south: .*damaged`},
		"a damaged Parquet file":   {rewritten("PAR1" + strings.Repeat(secret, 9) + "\x10\x00\x00\x00PAR1"), nil, `gaggle: site south: .*damaged`},
		"a file that has vanished": {replaced(func(string) error { return nil }), nil, `gaggle: site south: table patients: .*no such file`},
		"a folder in its place":    {replaced(func(path string) error { return os.Mkdir(path, 0o755) }), nil, `gaggle: site south: table patients: `},
		"a link to itself":         {replaced(func(path string) error { return os.Symlink(path, path) }), nil, `gaggle: site south: table patients: `},
		"a file that is too large": {rewritten(good.CSV() + strings.Repeat(good[1:].CSV(), 10)), nil, `gaggle: site south: table patients: .*limit`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			s.site("north", planted(1).CSV())
			c.spoil(t, s.site("south", good.CSV(), "--max-shard-size", "64KiB"))
			s.head.Write("model.npz", model)
			trained := s.run("train", slices.Concat(trees, []string{"--rounds", "2"}, c.flags)...)
			assert.Regexp(t, c.said, trained.Stderr)
			printed := []string{trained.Stdout, trained.Stderr}
			// A bad row's fault is the same text, whether it ends eval or becomes a note.
			for _, outcome := range []gaggletest.Outcome{
				s.run("inspect", append([]string{"--label", "disease"}, c.flags...)...), s.run("eval model.npz", "--keep-going"),
			} {
				require.Contains(t, []int{0, 1}, outcome.Status, outcome.Stderr)
				printed = append(printed, outcome.Stdout, outcome.Stderr)
			}
			s.requireNoLeak(printed...)
		})
	}
}

// trainElsewhere gives the coordinator "model.npz", a model of a table that no site has.
func trainElsewhere(s *study, table rig.Table, flags ...string) {
	s.t.Helper()
	elsewhere := rig.NewMachine(s.t)
	elsewhere.Write("table.csv", table.CSV())
	outcome := elsewhere.Gaggle(slices.Concat([]string{"train", "table.csv", "--out", s.head.Path("model.npz"), "--threads", "1"}, trees, flags)...)
	require.Zero(s.t, outcome.Status, outcome.Stderr)
}

// Such a model makes eval quote what it does not know, when the table is a file.
func TestAModelOfOtherValuesLeaksNothing(t *testing.T) {
	t.Parallel()
	other := rig.Patients(3, 100)
	letter := func(row int, _ string) string { return string(rune('a' + row%3)) }
	number := func(row int, _ string) string { return strconv.Itoa(row * row % 17) }
	for name, c := range map[string]struct {
		table rig.Table
		label string
	}{
		"other labels":        {other.With("disease", letter), "disease"},
		"names as labels":     {other.With("name", letter), "name"},
		"ids as labels":       {other.With("patient_id", letter), "patient_id"},
		"names as categories": {other.With("name", letter).With("patient_id", letter), "disease"},
		"names as numbers":    {other.With("name", number), "disease"},
		"names as the number": {other.With("name", func(row int, _ string) string { return fmt.Sprint(float64(row*row%89) / 8) }), "name"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			north := s.site("north", planted(1).CSV())
			trainElsewhere(s, c.table, "--label", c.label)
			local := gaggletest.Gaggle(t, s.head.Dir, "eval", "model.npz", north.file)
			require.Regexp(t, "“"+secret+`|(?m)^`+secret+`|\d{15}`, local.Stdout+local.Stderr, "the control")

			stopping, going := s.run("eval model.npz", "--json"), s.run("eval model.npz", "--keep-going", "--importance", "--report", "measured.html")
			require.Equal(t, local.Status, stopping.Status, stopping.Stderr)
			s.requireNoLeak(stopping.Stdout, stopping.Stderr, going.Stdout, going.Stderr)
		})
	}
}
