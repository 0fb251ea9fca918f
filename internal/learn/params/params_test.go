package params_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
)

func parse(t *testing.T, text string) params.Params {
	t.Helper()
	var p params.Params
	require.NoError(t, json.Unmarshal([]byte(text), &p))
	return p
}

func requireBlames(t *testing.T, name string, err error) {
	t.Helper()
	var blamed *param.Error
	require.ErrorAs(t, err, &blamed)
	require.Equal(t, name, blamed.Name)
}

func TestEveryFieldIsDefinedAndSurvivesJSON(t *testing.T) {
	const all = `{"data":"d","model":"mlp","rounds":0,"epochs":2,"hidden":[8,4],"classes":3,"eta":0.5,
		"batch":16,"momentum":0,"smoothing":0.1,"weight_decay":0.001,"noise":0.2,"ensemble":2,"seed":0,
		"label":"y","holdout":0.3,"validate":"v","shards":4,"more_data":["e","f"],
		"follow":true,"since":"2026-01-31T09:30:00.5Z","until":"2026-02-01T00:00:00+02:00"}`
	p := parse(t, all)
	encoded, err := json.Marshal(p)
	require.NoError(t, err)
	require.JSONEq(t, all, string(encoded))
	require.Len(t, p.Given(), reflect.TypeFor[params.Params]().NumField()-1, "all but the one for parameters without a field")
	require.Empty(t, params.Params{}.Given())
}

func TestValuesMayBeSpelledSeveralWays(t *testing.T) {
	require.Equal(t, []int{64}, parse(t, `{"hidden":64}`).Hidden)
	require.Equal(t, []int{64, 8}, parse(t, `{"hidden":"64, 8"}`).Hidden)
	require.Equal(t, 3, *parse(t, `{"rounds":3.0}`).Rounds)
	require.Equal(t, "2", parse(t, `{"label":2}`).Label)
	require.Nil(t, parse(t, `{"rounds":null}`).Rounds)
	require.Equal(t, time.Date(2026, 1, 31, 9, 30, 0, 0, time.Local), parse(t, `{"since":"2026-01-31 09:30"}`).Since)
	require.WithinDuration(t, time.Now().Add(-2*time.Hour), parse(t, `{"since":"2h"}`).Since, time.Minute)
}

func TestABadValueNamesItsParameter(t *testing.T) {
	for _, field := range []string{
		`"round":1`, `"round":null`, `"rounds":-1`, `"rounds":1.5`, `"rounds":"many"`, `"rounds":[1]`, `"hidden":0`, `"hidden":[]`,
		`"hidden":2000000000`, `"hidden":"` + strings.Repeat("1,", 20) + `1"`, `"eta":"NaN"`, `"eta":"Inf"`, `"eta":-1`,
		`"model":"forest"`, `"data":7`, `"label":{}`, `"follow":"perhaps"`, `"since":"31/01/2026"`, `"holdout":1`,
		`"more_data":[1]`, `"more_data":[""]`, `"more_data":{}`,
	} {
		var p params.Params
		requireBlames(t, strings.Split(field, `"`)[1], json.Unmarshal([]byte("{"+field+"}"), &p))
	}
}

func TestTheDataChoosesTheModel(t *testing.T) {
	for data, want := range map[param.DataKind]ml.Kind{param.Folder: ml.Classic, param.Table: ml.MLP} {
		p, err := params.Params{}.For(data)
		require.NoError(t, err)
		require.Equal(t, want, p.Model)
	}
}

func TestAParameterWithoutEffectIsRefused(t *testing.T) {
	for _, test := range []struct {
		data        param.DataKind
		text, blame string
	}{
		{param.Folder, `{"batch":8}`, "batch"},
		{param.Folder, `{"hidden":[8,8]}`, "hidden"},
		{param.Folder, `{"label":"y"}`, "label"},
		{param.Folder, `{"follow":true}`, "follow"},
		{param.Folder, `{"data":"d","since":"2026-02-01","until":"2026-01-01"}`, "until"},
		{param.Table, `{"classes":3}`, "classes"},
		{param.Table, `{"eta":0}`, "eta"},
		{param.Table, `{"holdout":0.1,"validate":"v"}`, "holdout"},
	} {
		_, err := parse(t, test.text).For(test.data)
		requireBlames(t, test.blame, err)
	}
}

func TestLaterFamiliesLeaveTheReleasedKeysAlone(t *testing.T) {
	ensemble, _ := params.Lookup("ensemble")
	require.Equal(t, []string{"mlp", "trees", "auto"}, params.Takers(ensemble))
	require.Equal(t, ml.MLP, ensemble.Model)
	require.False(t, ensemble.MLPChooses)

	rounds, _ := params.Lookup("rounds")
	require.Empty(t, rounds.Model)
	require.True(t, rounds.MLPChooses)
}
