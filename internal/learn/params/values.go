package params

import (
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/gaggle/gaggle/internal/base/jsonobject"
	"github.com/gaggle/gaggle/internal/learn/param"
)

// fields finds the field of [Params] that holds a parameter.
var fields = sync.OnceValue(func() map[string]int {
	index := map[string]int{}
	for field := range reflect.TypeFor[Params]().Fields() {
		if name, _, tagged := strings.Cut(field.Tag.Get("json"), ","); tagged {
			index[name] = field.Index[0]
		}
	}
	return index
})

// Values returns a copy of the parameters that are given.
func (p Params) Values() param.Values {
	values := param.Values{}
	maps.Copy(values, p.others)
	for name, i := range fields() {
		if field := reflect.ValueOf(p).Field(i); !field.IsZero() && (field.Kind() != reflect.Slice || field.Len() > 0) {
			values[name] = reflect.Indirect(field).Interface()
		}
	}
	return values
}

// With returns a copy in which values replace what p has.
func (p Params) With(values param.Values) Params {
	for name, value := range values {
		i, hasField := fields()[name]
		if !hasField || name == holdout.Name && value == 0.0 {
			others := param.Values{}
			maps.Copy(others, p.others)
			others[name], p.others = value, others
		}
		if !hasField {
			continue
		}
		field := reflect.ValueOf(&p).Elem().Field(i)
		if field.Kind() == reflect.Pointer {
			field.Set(reflect.New(field.Type().Elem()))
			field = field.Elem()
		}
		field.Set(reflect.ValueOf(value).Convert(field.Type()))
	}
	return p
}

// MarshalJSON writes the fields in their order, and then the other parameters by name.
func (p Params) MarshalJSON() ([]byte, error) {
	type onlyFields Params
	if p.Holdout != 0 && holdout.Given(p.others) != nil {
		p.others = maps.Clone(p.others)
		delete(p.others, holdout.Name)
	}
	return jsonobject.Merge(onlyFields(p), p.others)
}
