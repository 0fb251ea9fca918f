// Package csvsafe keeps users' text from becoming a formula in a spreadsheet.
package csvsafe

import (
	"regexp"
	"strings"
)

var number = regexp.MustCompile(`^[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?$`)

// Cell puts an apostrophe before text that a spreadsheet would evaluate.
// Numbers, signed ones too, stay as they are.
func Cell(text string) string {
	trimmed := strings.TrimLeft(text, " \t\r\n")
	if trimmed == "" || !strings.ContainsRune("=+-@", rune(trimmed[0])) || number.MatchString(trimmed) {
		return text
	}
	return "'" + text
}
