//go:build compat

package compat

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// facts is what a program was seen to do, by name. Today's may add to the release's.
type facts map[string]string

// lost describes each of the release's facts that no longer holds.
func lost(released, current facts) []string {
	var lines []string
	for name, want := range released {
		if got, ok := current[name]; !ok {
			lines = append(lines, fmt.Sprintf("%s is gone (it was %s)\n", name, want))
		} else if got != want {
			lines = append(lines, fmt.Sprintf("%s was %s and is %s\n", name, want, got))
		}
	}
	slices.Sort(lines)
	return lines
}

// unsettled lists the keys of which only the type is compared, here and below them.
var unsettled = strings.Fields(`
	description text error cause waiting notes
	now time submitted started ended seconds training_seconds
	address port thrift_port version data validate nodes spans notices`)

// flatten has a fact for each value in a JSON text, named by its path.
func flatten(t *testing.T, text string) facts {
	t.Helper()
	var value any
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	found := facts{}
	found.addJSON("", value, true)
	return found
}

func (f facts) addJSON(path string, value any, exact bool) {
	switch value := value.(type) {
	case map[string]any:
		f[path] = "an object"
		for key, member := range value {
			// A trial's error is a number, and a request's a sentence.
			_, isNumber := member.(float64)
			settled := !slices.Contains(unsettled, key) || key == "error" && isNumber
			f.addJSON(path+"."+key, member, exact && settled)
		}
	case []any:
		f[path] = "a list"
		for i, item := range value {
			f.addJSON(path+"["+itemName(path, i, item, exact)+"]", item, exact)
		}
	default:
		f[path] = fmt.Sprintf("a %T", value)
		if exact {
			f[path] = fmt.Sprintf("%#v", value)
		}
	}
}

// itemName lets the lists of parameters and choices grow anywhere. Other lists keep their order.
func itemName(path string, i int, item any, exact bool) string {
	object, _ := item.(map[string]any)
	switch {
	case !exact:
		return ""
	case strings.HasSuffix(path, ".parameters"):
		return fmt.Sprint(object["name"])
	case strings.HasSuffix(path, ".choices"):
		return fmt.Sprint(item)
	}
	return strconv.Itoa(i)
}

func TestTheJSONGuardAllowsAdditionsAndCatchesBreaks(t *testing.T) {
	t.Parallel()
	released := flatten(t, `{"seconds": 1.5, "errors": [0.5], "parameters": [{"name": "model", "choices": ["mlp"]}]}`)
	const grown = `{"seconds": 2, "errors": [0.5], "loss": 1, "parameters": [{"name": "depth"}, {"name": "model", "choices": ["auto", "mlp"]}]}`
	require.Empty(t, lost(released, flatten(t, grown)))
	for from, to := range map[string]string{`"seconds"`: `"duration"`, `2,`: `"2s",`, `0.5`: `0.25`, `, "mlp"`: ``, `"model"`: `"family"`} {
		assert.NotEmpty(t, lost(released, flatten(t, strings.Replace(grown, from, to, 1))), "%s became %s", from, to)
	}
}
