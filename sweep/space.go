package sweep

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// values holds one trial's parameters, as they would be typed after their flags.
type values map[string]string

func (v values) applyTo(p params.Params) (params.Params, error) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if err := p.Set(name, v[name]); err != nil {
			return p, err
		}
	}
	return p, nil
}

// String gives the flags that train the same way.
func (v values) String() string {
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		flags = append(flags, "--"+strings.ReplaceAll(name, "_", "-"), v[name])
	}
	return strings.Join(flags, " ")
}

// A dimension is a list of choices, or else an interval.
type dimension struct {
	name      string
	choices   []string
	low, high float64
	whole     bool
}

// A space lists its dimensions by name, which fixes the order of the random draws.
type space []dimension

func parseSpace(ranges map[string]string) (space, error) {
	var s space
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		d, err := parseDimension(name, ranges[name])
		if err != nil {
			return nil, err
		}
		s = append(s, d)
	}
	return s, nil
}

func parseDimension(name, text string) (dimension, error) {
	definition, _ := params.Lookup(name)
	d := dimension{name: name, whole: definition.Type != param.Number}
	if !Searchable(name) {
		return d, &param.Error{Name: name, Cause: "is not a parameter that a sweep can vary"}
	}
	parts := strings.Split(strings.ReplaceAll(text, " ", ""), "..")
	isInterval := len(parts) > 1
	if !isInterval {
		parts = strings.Split(parts[0], "/")
		d.choices = parts
	}
	for _, part := range parts {
		if err := new(params.Params).Set(name, part); err != nil {
			return d, err
		}
	}
	if isInterval {
		var lowErr, highErr error
		d.low, lowErr = strconv.ParseFloat(parts[0], 64)
		d.high, highErr = strconv.ParseFloat(parts[1], 64)
		if len(parts) > 2 || lowErr != nil || highErr != nil || d.low > d.high {
			return d, &param.Error{Name: name, Cause: fmt.Sprintf("must be a range LOW..HIGH or choices A/B/C, not %.40q", text)}
		}
	}
	return d, nil
}

// deal draws a bracket's trials, numbered from first. It repeats no values until it runs
// out of new ones, so that five trials over three choices try all three.
func (s space) deal(seed uint64, first, trials int) []values {
	const tries = 100
	dealt, taken := make([]values, trials), map[string]bool{}
	for i := range dealt {
		random := rand.New(rand.NewPCG(seed, uint64(first+i)))
		for try := 0; dealt[i] == nil || taken[dealt[i].String()]; try++ {
			if try == tries {
				clear(taken)
			}
			dealt[i] = s.draw(random)
		}
		taken[dealt[i].String()] = true
	}
	return dealt
}

func (s space) draw(random *rand.Rand) values {
	drawn := values{}
	for _, d := range s {
		drawn[d.name] = d.at(random.Float64())
	}
	return drawn
}

// widest takes from each dimension the value that a model is likeliest to refuse:
// the lowest of an interval, or the choice with most layers.
func (s space) widest() values {
	taken := values{}
	for _, d := range s {
		if taken[d.name] = d.at(0); d.choices != nil {
			taken[d.name] = slices.MaxFunc(d.choices, func(a, b string) int { return strings.Count(a, ",") - strings.Count(b, ",") })
		}
	}
	return taken
}

// at maps a share in [0, 1) to a value. An interval that spans a factor of 4 or
// more is spread by its logarithm, so that 1e-5..1e-2 tries each decade alike.
func (d dimension) at(share float64) string {
	if d.choices != nil {
		return d.choices[int(share*float64(len(d.choices)))]
	}
	high := d.high
	if d.whole {
		high++ // Rounding down then gives the last value its share too.
	}
	value := d.low + float64(share*(high-d.low))
	if d.low > 0 && d.high >= 4*d.low {
		value = d.low * math.Pow(high/d.low, share)
	}
	if d.whole {
		return strconv.Itoa(int(min(value, d.high)))
	}
	// Three digits are easy to type again, and the same on every processor.
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 2, 64), 64)
	return strconv.FormatFloat(min(max(value, d.low), d.high), 'g', -1, 64)
}
