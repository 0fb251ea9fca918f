package text

import (
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Fold reduces a column's name to what survives retyping it.
func Fold(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFC.String(name)), " "))
}

// FoldName is Fold without the # that may start a header, which may or may not belong to the first name.
func FoldName(name string) string { return strings.TrimPrefix(Fold(name), "# ") }

// matching counts the names that are among cells.
func matching(cells, names []string) int {
	if len(names) == 0 {
		return 0
	}
	present := make(map[string]bool, len(cells))
	for _, cell := range UniqueNames(cells) {
		present[FoldName(cell)] = true
	}
	count := 0
	for _, name := range names {
		if present[FoldName(name)] {
			count++
		}
	}
	return count
}

// UniqueNames renames repeated and empty names as pandas does: "a", "a.1", "Unnamed: 2".
func UniqueNames(header []string) []string {
	names := make([]string, len(header))
	uses := make(map[string]int, len(header))
	for i, name := range header {
		if name == "" {
			name = "Unnamed: " + strconv.Itoa(i)
		}
		for uses[name]++; uses[name] > 1; uses[name]++ {
			name += "." + strconv.Itoa(uses[name]-1)
		}
		names[i] = name
	}
	return names
}
