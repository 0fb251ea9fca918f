// Package renames tells which files of a folder got their names by a rename.
//
// A listing cannot: a file that is written and renamed within one tick of the
// clock has the same times as one that is still being written. So this needs the
// system's notifications, and finds nothing but renames made on this Linux machine.
package renames
