package report

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/gaggle/gaggle/internal/front/console"
)

const none = "–"

// number keeps three digits, and all of a whole part such as that of 23,226.
func number(value float64) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return none
	case size == 0:
		return "0"
	case size < 1e-5 || size >= 1e15:
		return withMinus(strconv.FormatFloat(value, 'g', 3, 64))
	default:
		return fixed(value, max(0, 2-int(math.Floor(math.Log10(size)))))
	}
}

// fixed has so many decimals, and commas between the thousands.
func fixed(value float64, decimals int) string {
	if math.Abs(value) >= 1000 && decimals == 0 {
		return withMinus(humanize.Commaf(math.Round(value)))
	}
	return withMinus(strconv.FormatFloat(value, 'f', decimals, 64))
}

func withMinus(digits string) string {
	if rest, negative := strings.CutPrefix(digits, "-"); negative {
		return "−" + rest
	}
	return digits
}

// percent never rounds some to none or to all.
func percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return none
	case share == 0 || share == 1:
		return fixed(100*share, 0) + "%"
	case share < 0.0005:
		return "<0.1%"
	case share >= 0.9995 && share < 1:
		return ">99.9%"
	}
	return fixed(100*share, 1) + "%"
}

// name cuts a column's name or a label to a length that a page can hold.
func name(text string) string {
	const most = 80
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most-1]) + "…"
	}
	return inert(text)
}

// inert shows as "?" the characters that would reorder the text around them.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return '?'
		}
		return r
	}, console.Printable(text))
}

// sentence makes one of a message. It leaves a first word that may be a file's name as it is.
func sentence(message string) string {
	if word, _, _ := strings.Cut(message, " "); strings.TrimFunc(word, unicode.IsLower) == "" && word != "" {
		first, size := utf8.DecodeRuneInString(message)
		message = string(unicode.ToUpper(first)) + message[size:]
	}
	return inert(message) + "."
}
