package table

import (
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
)

// A trait is something that a word may be like. The choice of a column's type goes by these and
// not by the words themselves, so it can be made where only the counts are known.
type trait int

const (
	// blankWord is None or a dash, under the usual markers.
	blankWord trait = iota
	infiniteWord
	digitWord
	codeWord
	dateWord
	traits
)

var hasTrait = [traits]func(string) bool{
	blankWord:    new(markers).isAmongNumbers,
	infiniteWord: isInfiniteWord,
	digitWord:    func(word string) bool { return strings.ContainsAny(word, "0123456789") },
	codeWord:     func(word string) bool { return codePattern().MatchString(word) },
	dateWord:     func(word string) bool { return dateOrTime().MatchString(word) },
}

func isInfiniteWord(word string) bool { return text.IsInfinite(word) || text.IsNumber(word) }

// codePattern matches V45, E880.1, C-12 and 12B.
var codePattern = text.Pattern(`^(\pL+[-_ ]?\d[\pL\d.-]*|\d+[A-Z]\d*)$`)

// dateOrTime matches what looks like a date or a time, also with a month's name in another language.
var dateOrTime = text.Pattern(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|\d\d?\.?[- ]\pL{3,}\.?[- ](\d\d){1,2}|\pL{3,}\.? \d\d?, \d{4}|\d\d?:\d\d(:\d\d)?)($|[T ,])`)
