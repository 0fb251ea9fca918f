package sites

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/gen-go/gaggle"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/data/table"
)

// An asker is a mock coordinator's end of one site.
type asker struct {
	t *testing.T
	callsOn
}

func (s *study) asker() asker {
	s.t.Helper()
	session, err := s.mockCoordinator(nil)
	require.NoError(s.t, err)
	return asker{s.t, callsOn{session}}
}

func (a asker) ask(name string, request link.Request) (*link.Reply, error) {
	encoded, err := link.Encode(&request)
	require.NoError(a.t, err)
	if encoded, err = sitecalls.NewSiteServiceClient(a).Ask(a.t.Context(), "job", name, encoded, []byte{}); err != nil {
		return nil, err
	}
	return link.Decode[link.Reply](encoded)
}

// values asks for all that the site names in the first column of a request.
func (a asker) values(request table.Request) (*link.Reply, error) {
	return a.ask("patients", link.Request{Question: &table.Question{Plan: table.Plan{Request: request}, Values: &table.ValuesQuestion{Columns: []int{0}}}})
}

var forOffer = link.Request{Offer: &link.OfferRequest{}}

func TestASiteTakesNoPathBlockOrShutdown(t *testing.T) {
	s := newStudy(t)
	north := s.site("north", planted(1).CSV())
	a, ctx := s.asker(), t.Context()
	node := gaggle.NewGoComputeClient(a)
	_, hashing := node.HashRows(ctx, north.file, []byte{})
	_, training := node.TrainBlock(ctx, []byte("hash"), []byte("task"), 0)
	for name, err := range map[string]error{
		"a path": hashing, "a block": node.PutBlock(ctx, []byte("hash"), 4, 0, []byte("rows")), "a task on a block": training, "a shutdown": node.ShutDown(ctx, ""),
	} {
		exception, answered := errors.AsType[thrift.TApplicationException](err)
		require.True(t, answered, "%s: %v", name, err)
		assert.EqualValues(t, thrift.UNKNOWN_METHOD, exception.TypeId(), name)
	}
	north.AwaitCount("a site takes no path, no block and no shutdown", 4)
	for method := range gaggle.NewGoComputeProcessor(nil).ProcessorMap() {
		if method != "describe" {
			assert.NotContains(t, sitecalls.NewSiteServiceProcessor(nil).ProcessorMap(), method)
		}
	}

	reply, err := a.ask("patients", forOffer)
	require.NoError(t, err, "the site goes on")
	assert.Equal(t, planted(1)[0], reply.Offer.Names)
}

func TestASiteServesOnlyItsTables(t *testing.T) {
	s := newStudy(t)
	north := s.site("north", rig.Patients(1, 50).CSV())
	north.machine.Write("staff.csv", planted(1).CSV())
	a := s.asker()
	refuseOthers := func() {
		for _, name := range []string{"staff", "staff.csv", north.machine.Path("staff.csv"), north.file, "Patients", "patients/../staff.csv"} {
			_, err := a.ask(name, forOffer)
			assert.Contains(t, requireRefusal(t, err), "does not offer the table")
		}
	}
	refuseOthers()
	_, err := a.ask("patients", forOffer)
	require.NoError(t, err)
	refuseOthers() // A job that is under way is no way in either.
}

func TestAWithheldColumnIsRefusedByNameAndByPosition(t *testing.T) {
	t.Parallel()
	patients := rig.Patients(1, 60).With("ward", func(row int, _ string) string { return secret + strconv.Itoa(row%2) })
	for name, c := range map[string]struct {
		table    rig.Table
		withhold string
		offered  []string
	}{
		"withheld by name":     {patients, "WARD", []string{"age", "pressure", "stay", "disease"}},
		"withheld by position": {patients, "3", []string{"age", "pressure", "stay", "disease"}},
		"without a header":     {patients[1:], "3", []string{"1", "2", "4", "5"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			s.site("north", c.table.CSV(), "--withhold", c.withhold)
			a := s.asker()
			reply, err := a.ask("patients", forOffer)
			require.NoError(t, err)
			require.Equal(t, c.offered, reply.Offer.Names)

			for _, column := range []string{"ward", "Ward", " ward", "3", "03"} {
				request := table.Request{Header: []string{"age", "disease"}, Names: []string{column, c.offered[3]}}
				_, err := a.values(request)
				assert.Contains(t, requireRefusal(t, err), "does not offer the column")
				plan := table.Plan{Request: request, Labelling: &table.Labelling{Label: 1}, Schema: &table.Schema{}}
				_, err = a.ask("patients", link.Request{Open: &link.Open{Model: "trees", Plan: plan}})
				requireRefusal(t, err)
			}

			// Neither a label, a type nor a column's number reaches past the columns that were chosen.
			allowed := table.Request{Header: []string{"ward", "age"}, Names: []string{c.offered[3], c.offered[0]}}
			_, err = a.ask("patients", link.Request{Question: &table.Question{Plan: table.Plan{Request: allowed}, Values: &table.ValuesQuestion{Columns: []int{2}}}})
			assert.Error(t, err)
			labelled := allowed
			labelled.Rules.Label = "3"
			_, err = a.values(labelled)
			assert.Error(t, err)

			reply, err = a.values(allowed)
			require.NoError(t, err)
			assert.ElementsMatch(t, []table.NamedValue{{Value: table.Value{Word: "yes"}}, {Value: table.Value{Word: "no"}}}, reply.Answer.Values[0].Named)
			assert.Empty(t, search{}.addWord(secret).in(s.sites[0].messages(t)...))
		})
	}
}

func TestAWithheldColumnIsRefusedToAModel(t *testing.T) {
	t.Parallel()
	patients := rig.Patients(1, 100)
	for name, c := range map[string]struct {
		trained, offered rig.Table
		label, withhold  string
		cause            string
	}{
		"a feature by name":       {patients, patients, "disease", "ward", `site north: .*lacks 1 column .*“ward”`},
		"the label by name":       {patients, patients, "disease", "disease", `no row of site:patients has a label`},
		"a feature by position":   {patients[1:], patients, "5", "ward", `withholds some`},
		"the label by position":   {patients[1:], patients, "5", "disease", `withholds some`},
		"a file without a header": {patients, patients[1:], "disease", "3", `withholds some`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			s.site("north", c.offered.CSV(), "--withhold", c.withhold)
			trainElsewhere(s, c.trained, "--label", c.label)
			outcome := s.run("eval model.npz", "--keep-going")
			assert.Equal(t, 1, outcome.Status)
			assert.Regexp(t, "(?m)^gaggle: .*"+c.cause, outcome.Stderr)
			assert.Empty(t, outcome.Stdout)
		})
	}
}

func TestARenamedOrMovedColumnStaysWithheld(t *testing.T) {
	t.Parallel()
	patients := rig.Patients(1, 60)
	renamed := slices.Clone(patients)
	renamed[0] = []string{"age", "pressure", "unit", "stay", "disease"}
	for name, c := range map[string]struct {
		withhold      string
		later         rig.Table
		column, cause string
	}{
		"renamed": {"ward", renamed, "unit", "no longer has a column that --withhold names"},
		"moved":   {"3", patients.Select("ward", "age", "pressure", "stay", "disease"), "ward", `does not offer the column "ward"`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStudy(t)
			s.site("north", patients.CSV(), "--withhold", c.withhold).write(c.later.CSV())
			columns := []string{c.column, "age"}
			_, err := s.asker().values(table.Request{Header: columns, Names: columns})
			assert.Contains(t, requireRefusal(t, err), c.cause)
		})
	}
}
