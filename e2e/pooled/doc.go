// Package pooled compares models from sites with those of the same rows in one table.
//
// The tag "tables" adds the public tables, cut in every way.
package pooled
