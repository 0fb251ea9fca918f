package table

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/data/reader"
)

// parts are sites in this process. Questions and answers are copied as a connection would copy them.
type parts struct {
	files    []string
	minCount int
	parts    []*Part
	down, up line
	// sent has every answer, and tamper may change one.
	sent   bytes.Buffer
	tamper func(site int, answer *Answer)
}

func newParts(minCount int, files ...string) *parts {
	p := &parts{files: files, minCount: minCount, parts: make([]*Part, len(files))}
	p.down, p.up = newLine(io.Discard), newLine(&p.sent)
	for site := range files {
		p.restart(site)
	}
	return p
}

func (p *parts) restart(site int) {
	p.parts[site] = NewPart(func(ctx context.Context, r Request) (*Table, error) {
		source := reader.Source{Reader: strings.NewReader(p.files[site]), Name: "t", Select: func(rows reader.Rows) (reader.Selection, error) {
			selection := reader.Selection{Header: r.Header}
			for _, name := range r.Names {
				selection.Places = append(selection.Places, slices.Index(rows.Layout().Header, name))
			}
			return selection, nil
		}}
		return Read(ctx, source, r.Rules, 1)
	}, p.minCount)
}

func (p *parts) IDs() (ids []string) {
	for site := range p.files {
		ids = append(ids, string(rune('a'+site)))
	}
	return ids
}

func (p *parts) offers() (offers []Offer) {
	for _, file := range p.files {
		header, _, _ := strings.Cut(file, "\n")
		offers = append(offers, Offer{Names: strings.Split(header, ","), MinCount: p.minCount})
	}
	return offers
}

// A line keeps its encoder, since describing the types anew for each message would take most of a test's time.
type line struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func newLine(record io.Writer) line {
	var pipe bytes.Buffer
	return line{gob.NewEncoder(io.MultiWriter(&pipe, record)), gob.NewDecoder(&pipe)}
}

func copied[T any](message *T, over line) *T {
	received := new(T)
	if err := errors.Join(over.encoder.Encode(message), over.decoder.Decode(received)); err != nil {
		panic(err)
	}
	return received
}

func (p *parts) Ask(ctx context.Context, question func(int) *Question, fold func(int, *Answer) bool) error {
	for site, part := range p.parts {
		answer, err := part.Answer(ctx, copied(question(site), p.down))
		if err != nil {
			return err
		}
		if answer = copied(answer, p.up); p.tamper != nil {
			p.tamper(site, answer)
		}
		if !fold(site, answer) {
			return fmt.Errorf("site %s is malformed", p.IDs()[site])
		}
	}
	return nil
}

func (p *parts) agree(t *testing.T, rules Rules, options Options) (*Agreement, error) {
	return Agree(t.Context(), p, p.offers(), "site:t", rules, options)
}

// rows lists the training and the validation rows of all sites, each sorted.
func (p *parts) rows(t *testing.T, a *Agreement) (training, validation []string) {
	for site := range p.parts {
		if site%2 == 1 {
			p.restart(site) // The plan alone must do.
		}
		split, err := p.parts[site].Split(t.Context(), copied(&a.Plans[site], p.down))
		require.NoError(t, err)
		training, validation = append(training, spellRows(t, split, split.Training)...), append(validation, spellRows(t, split, split.Validation)...)
	}
	return slices.Sorted(slices.Values(training)), slices.Sorted(slices.Values(validation))
}

func spellRows(t *testing.T, split *Split, rows []int32) (spelled []string) {
	require.NoError(t, split.Encode(t.Context(), rows, func(row Row) { spelled = append(spelled, fmt.Sprint(row)) }))
	return slices.Sorted(slices.Values(spelled))
}

var asTrees = Options{Holdout: 0.2, Seed: 1, Coded: true, Hashed: true, Regression: true, WholeNumbers: true}

// cutRows deals rows to sites of very different sizes.
func cutRows(random *rand.Rand, header string, rows []string, sites int) (files []string) {
	ends := []int{0, 1, len(rows)}
	for len(ends) <= sites {
		if end := 1 + random.IntN(len(rows)-1); !slices.Contains(ends, end) {
			ends = append(ends, end)
		}
	}
	slices.Sort(ends)
	for i := 1; i < len(ends); i++ {
		files = append(files, header+"\n"+strings.Join(rows[ends[i-1]:ends[i]], "\n")+"\n")
	}
	return files
}

func lines(count int, row func(i int) string) []string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = row(i)
	}
	return rows
}

func TestSitesGiveThePooledTablesRows(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 1))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	number := func() string { return strconv.FormatFloat(random.NormFloat64(), 'f', 4, 64) }
	for name, c := range map[string]struct {
		header string
		rows   int
		row    func(i int) string
	}{
		"measurements": {"x,kind,y", 900, func(int) string { return number() + "," + pick("a", "b", "c", "") + "," + pick("yes", "no") }},
		"rare classes": {"x,y", 300, func(i int) string { return number() + ",c" + strconv.Itoa(random.IntN(1+i%17)) }},
		"few categories": {"a,b,y", 2500, func(int) string {
			return pick("u", "v", "w") + "," + pick("0", "1", "") + "," + pick("yes", "no", "no")
		}},
		"few combinations that settle the label": {"a,b,y", 400, func(i int) string { return fmt.Sprintf("%d,%d,k%d", i%5, i%3, i%5%2) }},
		"one very common row": {"x,z,y", 1200, func(i int) string {
			if i%12 == 0 {
				return "0,0,no"
			}
			return number() + "," + number() + "," + pick("yes", "no")
		}},
		"copied rows":      {"x,y", 1500, func(i int) string { return fmt.Sprintf("%d.5,%s", i%300*7919%1000, []string{"p", "q"}[i%300%2]) }},
		"a number":         {"x,y", 700, func(int) string { return number() + "," + pick(number(), number(), number(), "None", "") }},
		"an absurd number": {"x,y", 700, func(i int) string { return number() + "," + either(i == 300, "9e9", either(i == 5, "-7e6", number())) }},
		"ids":              {"id,x,name,y", 300, func(i int) string { return fmt.Sprintf("%d,%s,n%dx,%s", i+1, number(), i, pick("0", "1")) }},
		"codes and blanks": {"zip,x,y", 600, func(int) string {
			return pick("01234", "00501", "10001") + "," + pick(number(), "None") + "," + pick("1", "2")
		}},
		"labels with zeros": {"x,y", 400, func(int) string { return number() + "," + pick("3.1", "3.10", "3.9") }},
		"dates": {"when,y", 500, func(int) string {
			return fmt.Sprintf("%02d/%02d/20%02d %02d:00,%s", 1+random.IntN(28), 1+random.IntN(12), random.IntN(30), random.IntN(24), pick("a", "b"))
		}},
	} {
		rows := lines(c.rows, c.row)
		whole, err := Read(t.Context(), reader.SourceOf(strings.NewReader(c.header+"\n"+strings.Join(rows, "\n")), "t"), Rules{Label: "y"}, 1)
		require.NoError(t, err, name)
		pooled, err := whole.Split(asTrees)
		require.NoError(t, err, name)
		for _, sites := range []int{2, 7} {
			t.Run(fmt.Sprint(name, " on ", sites), func(t *testing.T) {
				if sites > 2 {
					slices.SortFunc(rows, func(a, b string) int {
						return strings.Compare(a[strings.LastIndex(a, ","):], b[strings.LastIndex(b, ","):])
					})
				}
				p := newParts(1, cutRows(random, c.header, rows, sites)...)
				a, err := p.agree(t, Rules{Label: "y"}, asTrees)
				require.NoError(t, err)
				assert.Equal(t, pooled.Schema.Labels, a.Schema.Labels)
				assert.Equal(t, pooled.Schema.Target, a.Schema.Target)
				require.Len(t, a.Schema.Columns, len(pooled.Schema.Columns))
				for i, column := range pooled.Schema.Columns {
					assert.Equal(t, []any{column.Name, column.Values, column.Parts, column.DateOrder},
						[]any{a.Schema.Columns[i].Name, a.Schema.Columns[i].Values, a.Schema.Columns[i].Parts, a.Schema.Columns[i].DateOrder})
				}
				training, validation := p.rows(t, a)
				assert.Equal(t, spellRows(t, pooled, pooled.Training), training)
				assert.Equal(t, spellRows(t, pooled, pooled.Validation), validation)

				// A sweep draws again, from the training rows.
				classes := slices.Repeat([]int32{-1}, whole.Rows)
				for _, row := range pooled.Training {
					classes[row] = pooled.classes[row]
				}
				_, held, err := SplitByHash(pooled.hashes, classes, 0.25, HoldOutStream+3<<8)
				require.NoError(t, err)
				rest, err := a.HoldOut(t.Context(), 0.25, 3)
				require.NoError(t, err)
				_, validation = p.rows(t, rest)
				assert.Equal(t, spellRows(t, pooled, held), validation)
			})
		}
	}
}

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

func file(header string, rows int, row func(i int) string) string {
	return header + "\n" + strings.Join(lines(rows, row), "\n") + "\n"
}

func TestOnlyCommonValuesAreNamed(t *testing.T) {
	p := newParts(5,
		file("town,x,y", 60, func(i int) string {
			return fmt.Sprintf("%s,%d,%s", either(i < 4, "Rarevillage", either(i%2 == 0, "Leeds", "York")), i*i%31, either(i < 3, "rarelabel", either(i%3 == 0, "yes", "no")))
		}),
		file("y,x,town", 40, func(i int) string {
			return fmt.Sprintf("%s,%d,%s", either(i < 2, "yes", "no"), i*i%29, either(i < 4, "Rarevillage", either(i < 6, "York", "Hull")))
		}))
	options := asTrees
	options.Holdout = 0
	a, err := p.agree(t, Rules{Label: "y"}, options)
	require.NoError(t, err)
	assert.Equal(t, []string{"no", "yes"}, a.Schema.Labels)
	assert.ElementsMatch(t, []string{"Hull", "Leeds", "York"}, a.Schema.Columns[0].Values)
	assert.Contains(t, a.Notes, "site:t: left out 3 rows whose label no site names, as none has --min-count rows of it")
	assert.Contains(t, a.Notes, "site:t: the model cannot use 5 cells whose value no site names, as none has --min-count rows of it: 5 in column 1 “town”")
	training, _ := p.rows(t, a)
	assert.Len(t, training, 97, "the second site's two rows of yes count, since the first has named it")
	assert.Contains(t, p.sent.String(), "Leeds")
	assert.NotContains(t, p.sent.String(), "Rarevillage")
	assert.NotContains(t, p.sent.String(), "rarelabel")
}

func TestTheEndsOfIDsStayAtTheSite(t *testing.T) {
	site := func(first int) string {
		return file("patient_id,x,y", 50, func(i int) string { return fmt.Sprintf("%d,%d,k%d", first+i*37, i%7, i%2) })
	}
	p := newParts(5, site(900_000_001), site(900_000_001))
	p.tamper = func(_ int, answer *Answer) {
		if answer.Outline.Columns != nil {
			assert.True(t, math.IsInf(answer.Outline.Columns[0].Lowest, 0))
		}
	}
	a, err := p.agree(t, Rules{}, asTrees)
	require.NoError(t, err)
	require.Len(t, a.Schema.Columns, 1, "each site may number its own rows")
	assert.Equal(t, "x", a.Schema.Columns[0].Name)
}

func TestSitesThatDisagreeAreNamed(t *testing.T) {
	site := func(header string, cell func(i int) string) string {
		return file(header, 40, func(i int) string { return fmt.Sprintf("%s,%d,k%d", cell(i), i%9, i%2) })
	}
	digits := func(i int) string { return strconv.Itoa(i % 2) }
	amounts := func(i int) string { return fmt.Sprint(float64(i*i) / 7) }
	dayFirst := func(i int) string { return fmt.Sprintf("%d/03/2024", 13+i%15) }
	monthFirst := func(i int) string { return fmt.Sprintf("03/%d/2024", 13+i%15) }
	for want, c := range map[string][2]string{
		"column 1 “sex” holds numbers at site a but words at site b": {site("sex,x,y", digits), site("sex,x,y", func(i int) string { return either(i%2 == 0, "F", "M") })},
		"column 1 “sex” is missing or withheld at site b":            {site("sex,x,y", digits), site("gender,x,y", digits)},
		"“y” is the label, and is missing or withheld at site b":     {site("sex,x,y", digits), file("sex,x", 9, func(int) string { return "1,2" })},
		"“dose” has words among its numbers at site b":               {site("dose,x,y", amounts), site("dose,x,y", func(i int) string { return either(i == 7, "oops", amounts(i)) })},
		"“y” holds numbers at site b but words at site a":            {site("sex,x,y", digits), file("sex,x,y", 30, func(i int) string { return fmt.Sprintf("1,%d,%d", i%4, i%2) })},
		"“when” at site b are not dates in the form of the others": {
			file("when,x,y", 90, func(i int) string { return fmt.Sprintf("%d/03/2024,1,k%d", 13+i%15, i%2) }),
			file("when,x,y", 9, func(i int) string { return fmt.Sprintf("%s,2,k%d", either(i < 4, "soon", "2024-03-14"), i%2) }),
		},
		"“when” have the day first at site a but the month first at site b": {site("when,x,y", dayFirst), site("when,x,y", monthFirst)},
		"“when” have the day first at site b but the month first at site a": {
			site("when,x,y", func(i int) string { return either(i == 0, monthFirst(i), "03/04/2024") }), site("when,x,y", dayFirst),
		},
	} {
		_, err := newParts(5, c[0], c[1]).agree(t, Rules{Label: "y"}, asTrees)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "oops")
	}
}

func TestSitesWithTheSameRowsAreNamed(t *testing.T) {
	site := func(rows int) string {
		return file("x,y", rows, func(i int) string { return fmt.Sprintf("%d,k%d", i%7, i%2) })
	}
	a, err := newParts(5, site(40), site(41), site(40)).agree(t, Rules{Label: "y"}, asTrees)
	require.NoError(t, err)
	require.Len(t, a.Notes, 1)
	assert.Contains(t, a.Notes[0], "sites a, c have the same rows")
}

func TestNumberedClassesStayClassesUnderTheNameOfAnID(t *testing.T) {
	site := func(rows int) string {
		return file("x,grade_no", rows, func(i int) string { return fmt.Sprintf("%d,%d", i%7, i%25) })
	}
	a, err := newParts(5, site(200), site(250)).agree(t, Rules{Label: "grade_no"}, asTrees)
	require.NoError(t, err)
	assert.Len(t, a.Schema.Labels, 25)
}

func TestAnEmptyColumnAndOneClassAreNoClash(t *testing.T) {
	a, err := newParts(5,
		file("kind,x,y", 80, func(i int) string { return fmt.Sprintf("k%d,%d,%s", i%3, i%11, either(i%2 == 0, "yes", "no")) }),
		file("X,Kind,y", 20, func(i int) string { return fmt.Sprintf("%d,,yes", i%11) }),
	).agree(t, Rules{Label: "y"}, asTrees)
	require.NoError(t, err)
	assert.Len(t, a.Schema.Columns, 2)
}

func TestSitesScaleNumbersAsThePooledTableDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 2))
	rows := lines(3000, func(i int) string {
		return fmt.Sprintf("%.3f,%s,%.3f,7,k%d", 1.7e9+100*random.NormFloat64(), either(i == 9, "99999", fmt.Sprintf("%.3f", random.NormFloat64())), math.Exp(4*random.NormFloat64()), i%2)
	})
	const header = "time,slip,tail,constant,y"
	options := Options{Standardise: true}
	whole, err := Read(t.Context(), reader.SourceOf(strings.NewReader(header+"\n"+strings.Join(rows, "\n")), "t"), Rules{}, 1)
	require.NoError(t, err)
	pooled, err := whole.Split(options)
	require.NoError(t, err)
	a, err := newParts(5, cutRows(random, header, rows, 4)...).agree(t, Rules{}, options)
	require.NoError(t, err)
	for i, want := range pooled.Schema.Columns {
		got, tolerance := a.Schema.Columns[i], either(want.Squash > 0, 0.15, 1e-6)
		assert.InDelta(t, want.Mean, got.Mean, tolerance*want.Scale, want.Name)
		assert.InEpsilon(t, want.Scale, got.Scale, tolerance, want.Name)
		assert.InDelta(t, want.Squash, got.Squash, tolerance, want.Name)
	}
	assert.NotContains(t, strings.Join(a.Notes, "\n"), "99999")
	assert.Contains(t, strings.Join(a.Notes, "\n"), "“slip”: a number lies far from the rest")
}

func TestInspectionShowsWhereSitesDiffer(t *testing.T) {
	site := func(factor float64, missing, sick int) string {
		return file("weight,pulse,y", 100, func(i int) string {
			return fmt.Sprintf("%.1f,%s,%s", factor*float64(55+i*7%40), either(i < missing, "", strconv.Itoa(60+i%30)), either(i%10 < sick, "sick", "well"))
		})
	}
	p := newParts(5, site(1, 0, 3), site(2.2, 0, 3), site(1, 60, 3), site(1, 0, 3), site(1, 0, 3), site(1, 0, 9))
	found, err := InspectSites(t.Context(), p, p.offers(), "site:t", Rules{}, asTrees)
	require.NoError(t, err)
	assert.Empty(t, found.Faults)
	assert.Equal(t, []ValueCount{{"sick", 90}, {"well", 10}}, found.Sites[5].Classes)
	require.Len(t, found.Differences, 3)
	assert.Equal(t, "at site f, the class “sick” has 90% of the rows, against 30% at the other sites", found.Differences[0])
	assert.Equal(t, "at site c, column 2 “pulse” is missing in 60% of the rows, against 0% at the other sites", found.Differences[1])
	assert.Regexp(t, `^at site b, column 1 “weight” is around 1[67]0, against 7\d at site a; it may be in other units`, found.Differences[2])
}

// Whatever one answer of a site is like, the agreement neither panics nor hangs.
func TestMalformedAnswersNameTheirSite(t *testing.T) {
	site := file("x,kind,when,y", 80, func(i int) string { return fmt.Sprintf("%d.5,k%d,2024-01-%02d,%d.25", i*i, i%3, 1+i%28, i*7%50) })
	for name, spoil := range map[string]func(*Answer){
		"empty":     func(a *Answer) { *a = Answer{} },
		"no rows":   func(a *Answer) { a.Outline.Rows = 0 },
		"NaN ends":  func(a *Answer) { spoilAll(a.Outline.Columns, func(c *ColumnSummary) { c.Lowest = math.NaN() }) },
		"negative":  func(a *Answer) { spoilAll(a.Counts, func(counts *[]int) { (*counts)[0] = -1 }) },
		"NaN sums":  func(a *Answer) { spoilAll(a.Sums.Kept, func(s *FenceSums) { s.All.Sum = math.NaN() }) },
		"long list": func(a *Answer) { spoilAll(a.Values, func(v *ValueCounts) { v.Known = append(v.Known, 1) }) },
	} {
		p := newParts(5, site, site)
		p.tamper = func(site int, answer *Answer) {
			if site == 1 {
				spoil(answer)
			}
		}
		_, err := p.agree(t, Rules{}, Options{Holdout: 0.2, Standardise: true, Regression: true})
		assert.EqualError(t, err, "site b is malformed", name)
	}
}

func spoilAll[T any](items []T, spoil func(*T)) {
	for i := range items {
		spoil(&items[i])
	}
}

func TestSumVarieties(t *testing.T) {
	assert.Equal(t, Variety{3000, 2}, sumVarieties([]Variety{{1000, 2}, {1000, 2}, {1000, 2}}), "all sites have the same two values")
	assert.Equal(t, Variety{30, 30}, sumVarieties([]Variety{{10, 10}, {20, 20}}), "no value is seen twice")
	assert.InDelta(t, 60, sumVarieties(slices.Repeat([]Variety{{50, 34}}, 100)).Distinct, 3, "fifty draws from sixty give 34")
}
