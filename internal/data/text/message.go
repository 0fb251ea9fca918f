package text

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const longestQuote = 60

// Pattern compiles a regular expression when it is first used, so that it costs no command its start-up time.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var quoted = Pattern(`“[^“”]*”`)

// Quote marks something from a file's contents inside a message. Nothing from a
// file may enter a message in another way, because Redact finds it by these marks,
// however often the message was wrapped or flattened since.
func Quote(contents string) string {
	ellipsis := ""
	if runes := []rune(contents[:min(len(contents), 8*longestQuote)]); len(runes) > longestQuote {
		contents, ellipsis = string(runes[:longestQuote]), "..."
	}
	escaped := strconv.Quote(contents)
	escaped = strings.NewReplacer("“", `"`, "”", `"`, `\"`, `"`).Replace(escaped[1 : len(escaped)-1])
	return "“" + escaped + ellipsis + "”"
}

// Redact removes all that Quote marked.
func Redact(message string) string { return quoted().ReplaceAllString(message, "(hidden)") }

// RedactExcept is [Redact] but for the quotes, marks included, that may stay.
func RedactExcept(message string, stays func(quote string) bool) string {
	return quoted().ReplaceAllStringFunc(message, func(quote string) string {
		if stays(quote) {
			return quote
		}
		return Redact(quote)
	})
}

// ErrorAt describes a fault on one line of a file.
func ErrorAt(name string, line int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %w", name, line, fmt.Errorf(format, args...))
}

// Count spells a number of things, as in "1 row" and "2 rows".
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// QuoteSome lists the first so many, each as [Quote] gives it, and counts the rest.
func QuoteSome(contents []string, most int) string {
	quotes := slices.Clone(contents[:min(len(contents), most)])
	for i := range quotes {
		quotes[i] = Quote(quotes[i])
	}
	if len(contents) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quotes, ", "), len(contents)-most)
	}
	return strings.Join(quotes, ", ")
}

// Sites spells one or more sites for a message, as in "site a" and "sites a, b".
func Sites(ids []string) string {
	const most = 10
	switch {
	case len(ids) == 1:
		return "site " + ids[0]
	case len(ids) > most:
		return fmt.Sprintf("sites %s and %d more", strings.Join(ids[:most], ", "), len(ids)-most)
	}
	return "sites " + strings.Join(ids, ", ")
}

// Printable shows control characters as "?", so that others' text cannot command a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}
