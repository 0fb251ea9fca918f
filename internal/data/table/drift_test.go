package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func notesOn(t *testing.T, s *Split, file string) string {
	t.Helper()
	scanner, err := s.Schema.Scan(strings.NewReader(file), "new")
	require.NoError(t, err)
	for scanner.Next() {
	}
	require.NoError(t, scanner.Err())
	return strings.Join(scanner.Notes(), "\n")
}

func TestALoneAbsurdCellAmongNewRowsIsNamed(t *testing.T) {
	file := withColumn(200, func(i int) string { return fmt.Sprint(i % 13) })
	s := split(t, file, Options{Standardise: true})
	require.Empty(t, notesOn(t, s, file))
	require.Contains(t, notesOn(t, s, file+"999999,1,a\n"), "new, line 202, column 1 “x”: “999999” lies far from the column's training values")
}

func TestTheTrainingRowsAreNotFarFromThemselves(t *testing.T) {
	for name, cell := range map[string]func(i int) string{
		"mostly a sentinel": func(i int) string { return pick(i, "-9999", "-9999", fmt.Sprint(i%13)) },
		"mostly zero":       func(i int) string { return pick(i, "0", "0", "0", fmt.Sprint(1000+i%13)) },
		"two groups":        func(i int) string { return fmt.Sprint(i%13 + i%5/4*1e6) },
	} {
		for _, options := range []Options{{Standardise: true}, {Coded: true}} {
			file := withColumn(400, cell)
			require.Empty(t, notesOn(t, split(t, file, options), file), "%s, %+v", name, options)
		}
	}
}

func TestNewDatesInTheOtherOrderAreNamed(t *testing.T) {
	s := split(t, withColumn(28, func(i int) string { return fmt.Sprintf("2/%d/2024", i+1) }), Options{Coded: true})
	require.Contains(t, notesOn(t, s, "x,k\n3/4/2024,1\n25/4/2024,2\n"), "“25/4/2024” has day and month in another order")
	require.NotContains(t, notesOn(t, s, "x,k\n3/4/2024,1\nsoon,2\n"), "another order")
}

func TestNewCellsThatAreJustOutOfReachAreNamed(t *testing.T) {
	weights := func(factor float64) func(int) string {
		return func(i int) string { return fmt.Sprintf("%.1f", factor*float64(35+i*12%31+i*18%47+i%13)) }
	}
	days := func(year int) func(int) string {
		return func(i int) string { return fmt.Sprintf("%d-%02d-%02d", year, 1+i%12, 1+i%25) }
	}
	for _, c := range []struct {
		trained, later func(int) string
		want           string
	}{
		{weights(1), weights(2.2), "numbers such as"},
		{weights(2.2), weights(1), "numbers such as"},
		{weights(1), weights(0), "numbers such as “0.0”"},
		{weights(1), weights(1.2), ""},
		{days(2024), days(1924), "dates such as “1924-01-01” where those were from “2024-01-01” to “2024-12-25”"},
		{days(2024), days(2029), ""},
	} {
		notes := notesOn(t, split(t, withColumn(400, c.trained), Options{Coded: true}), withColumn(100, c.later))
		if c.want == "" {
			require.Empty(t, notes)
		} else {
			require.Contains(t, notes, "column 1 “x” lies far outside what training saw, with "+c.want)
		}
	}
}
