package serving

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/predict"
)

// options are the flags of 'gaggle predict', given in a request's query.
type options struct {
	predict.Options
	probabilities   bool
	sheet, encoding string
}

// readOptions refuses what it does not know, since a misspelled threshold would change answers unnoticed.
func (p *Predictor) readOptions(rawQuery string, forJSON bool) (o options, err error) {
	if rawQuery == "" {
		return o, nil
	}
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return o, httpserver.Refuse(http.StatusBadRequest, "the query cannot be read: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch name {
		case "name", "positive", "threshold":
			continue
		case "probabilities":
			o.probabilities, err = isSet(query, name)
		case "keep_going":
			o.KeepGoing, err = isSet(query, name)
		case "keep":
			for _, list := range query[name] {
				o.Keep = append(o.Keep, table.ParseList(list)...)
			}
			if len(o.Keep) == 0 {
				err = &param.Error{Name: name, Cause: "needs a column's name or position"}
			}
		case "sheet":
			o.sheet = query.Get(name)
		case "encoding":
			o.encoding = query.Get(name)
		default:
			err = &param.Error{Name: fmt.Sprintf("%.40s", name), Cause: "is unknown; the query takes keep, keep_going, probabilities, positive, threshold, sheet, encoding and name"}
		}
		if err == nil && forJSON && name != "probabilities" {
			err = &param.Error{Name: name, Cause: "applies only to a table, and the body is JSON"}
		}
		if err != nil {
			return o, err
		}
	}
	o.Threshold, err = p.readThreshold(query)
	return o, err
}

// isSet takes a name without a value for true.
func isSet(query url.Values, name string) (bool, error) {
	text := query.Get(name)
	set, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, &param.Error{Name: name, Cause: fmt.Sprintf("must be true or false, not %.40q", text)}
	}
	return set || text == "", nil
}

func (p *Predictor) readThreshold(query url.Values) (*predict.Threshold, error) {
	least, err := strconv.ParseFloat(query.Get("threshold"), 64)
	switch {
	case !query.Has("positive") && !query.Has("threshold"):
		return nil, nil
	case !query.Has("positive"):
		return nil, &param.Error{Name: "positive", Cause: "must name the class that the threshold is for"}
	case !query.Has("threshold"):
		least = predict.DefaultThreshold
	case err != nil:
		return nil, &param.Error{Name: "threshold", Cause: fmt.Sprintf("must be a probability from 0 to 1, not %.40q", query.Get("threshold"))}
	}
	threshold, err := p.model.Threshold(query.Get("positive"), least)
	if err != nil {
		return nil, httpserver.Refuse(http.StatusBadRequest, "%v", err)
	}
	return threshold, nil
}
