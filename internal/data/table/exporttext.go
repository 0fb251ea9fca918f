package table

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/gaggle/gaggle/internal/base/onnx"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A text's slot is its index among the column's values, or one of these.
const unseenSlot, missingSlot = -1, -2

// usualMarkers are the words that [text.IsMissing] takes.
var usualMarkers = []string{"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null", `\N`}

func (e *exporter) addText(c *Column, cells onnx.Value, reading Reading) {
	g, slot := e.graph, slotsByNumber(cells, slotsBySpelling(cells, c.Values, reading), c.Values, reading)
	if c.Coded {
		e.features = append(e.features, slot.Less(g.Ints(0)).Where(g.Scalar(math.NaN()), slot.Cast(onnx.Double)))
		return
	}
	all := make([]int64, len(c.Values))
	for i := range all {
		all[i] = int64(i)
	}
	oneHot := slot.Equal(g.Ints(all...)).Cast(onnx.Double)
	e.features = append(e.features, slot.Equal(g.Ints(missingSlot)).Where(g.Doubles(c.Shares), oneHot))
}

// slotsBySpelling looks each cell up as it is. ONNX has no way to fold a text's case and spacing on every
// machine, so likely spellings of the values and markers are read ahead of time.
func slotsBySpelling(cells onnx.Value, values []string, reading Reading) onnx.Value {
	encoder := NewRowEncoder(&Schema{Columns: []Column{{Values: values, Coded: true}}, Reading: reading})
	var keys []string
	var slots []int64
	tried := map[string]bool{}
	for _, word := range slices.Concat(values, usualMarkers, reading.Missing) {
		for _, key := range likelySpellings(word) {
			if tried[key] {
				continue
			}
			tried[key] = true
			switch code, unseen, err := encoder.Append(nil, 0, key); {
			case unseen || err != nil:
			case math.IsNaN(code[0]):
				keys, slots = append(keys, key), append(slots, missingSlot)
			default:
				keys, slots = append(keys, key), append(slots, int64(code[0]))
			}
		}
	}
	return cells.LabelEncoder(keys, slots, unseenSlot)
}

// slotsByNumber fills the unseen slots of cells that spell a value or a marker otherwise, as 007 and 7.0 do 7.
func slotsByNumber(cells, found onnx.Value, values []string, reading Reading) onnx.Value {
	byNumber := map[float64]int{}
	maps.Copy(byNumber, newVocabulary(values).byNumber)
	for _, marker := range newMarkers(reading.Missing).numbers {
		byNumber[marker] = missingSlot
	}
	if len(byNumber) == 0 {
		return found
	}
	keys := slices.Sorted(maps.Keys(byNumber))
	slots := make([]int64, len(keys))
	for i, key := range keys {
		slots[i] = int64(byNumber[key])
	}

	// Cast ends the whole run at a text that is no number, or is beyond the range of doubles.
	pattern := ` *[-+]?(\d{1,99}(\.\d{0,99})?|\.\d{1,99})([eE][-+]?\d{1,2})? *`
	if reading.DecimalMark == "," {
		pattern = ` *[-+]?\d{1,99}(\.\d{0,2}|\.\d{4,99})? *` // A point before three digits groups thousands.
	}
	g := cells.Graph()
	numbers := cells.RegexFullMatch(pattern).Where(cells, g.Strings([]string{"NaN"})).Cast(onnx.Double)
	return found.Equal(g.Ints(unseenSlot)).Where(numbers.NumberEncoder(keys, slots, unseenSlot), found)
}

// likelySpellings are what other programs make of a word: True of TRUE, " a" of "x, a", 0,5 of 0.5.
func likelySpellings(word string) []string {
	lower := strings.ToLower(word)
	likely := []string{word, " " + word, word + " ", lower, strings.ToUpper(word), norm.NFC.String(word), norm.NFD.String(word)}
	if initial, size := utf8.DecodeRuneInString(lower); size > 0 {
		likely = append(likely, string(unicode.ToUpper(initial))+lower[size:])
	}
	if number, ok := new(text.Numbers).Parse([]byte(word)); ok {
		likely = append(likely, strings.Replace(text.FormatNumber(number), ".", ",", 1), strconv.FormatFloat(100*number, 'g', 12, 64)+"%")
	}
	return likely
}
