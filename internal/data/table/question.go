package table

import "math"

// This file has all that a coordinator asks about a site's table, and all that the site answers. The
// names of the types' fields are part of the protocol between releases.

// maxSiteRows is what a row's number can hold.
const maxSiteRows = math.MaxInt32

// An Offer is the columns that a site lets a job use.
type Offer struct {
	// Names are the columns' positions from 1 if the file has no header.
	Names      []string
	Headerless bool
	// Width is that of a file without a header, the withheld columns included.
	Width int
	// MinCount is the fewest rows of a value with which the site names it.
	MinCount int
}

// A Plan is what has been decided about a site's rows so far. Every question carries it, so a site
// that has started again can answer any.
type Plan struct {
	Request Request
	Mends   []Mend
	// Labelling is nil until the label has been chosen.
	Labelling *Labelling
	// Each of Draws takes rows from those that the draws before it have kept. The last takes the validation rows.
	Draws []Draw
	// Schema and Codings, one for each of its columns, come last.
	Schema  *Schema
	Codings []Coding
}

// A Request says how a site's table is to be read, so that all sites have the same columns in the same order.
type Request struct {
	// Header is nil for files without one.
	Header []string
	// Names has the site's own name for each column, or "" for one that it need not read.
	Names []string
	Rules Rules
	// OwnMarkers tells an empty Rules.Missing from none, which the encoding of a message does not.
	OwnMarkers bool
}

// A Value is a word or, if that is empty, a number.
type Value struct {
	Word   string
	Number float64
}

// A Labelling says which rows are used, and gives them their classes and their hashes.
type Labelling struct {
	Label int
	// Classes is empty in a regression, which uses the rows with a label from Lowest to Highest.
	Classes         []Value
	Lowest, Highest float64
	// Used are the columns that a row's hash is made from.
	Used   []int
	Seed   uint64
	Copies Numbering
}

// A Numbering tells equal keys apart as if the rows of all sites stood in one table.
type Numbering struct {
	// This site's copies of each of the Keys count from its number in Firsts.
	Keys, Firsts []uint64
	// If All is set, the copies of any other key count from Base.
	All  bool
	Base uint64
}

// A Draw is [SplitByHash] once the whole table's counts have been taken into account.
type Draw struct {
	Stream uint64
	Copies Numbering
	// A class's rows are taken if their tickets are below its cut.
	Cuts []uint64
}

// A Coding is what a site needs beside a schema's column to encode its cells.
type Coding struct {
	Values []Value
	// A number outside of these is taken as missing.
	Lowest, Highest float64
}

// A Question has its plan and one other field.
type Question struct {
	Plan      Plan
	Outline   *OutlineQuestion
	Values    *ValuesQuestion
	Spellings *SpellingsQuestion
	Counts    *CountsQuestion
	Sums      *SumsQuestion
}

// An Answer has the fields for its question.
type Answer struct {
	// Fingerprint is the sum of the hashes of the table's rows, as they were read.
	Fingerprint uint64

	Outline   Outline
	Values    []ValueCounts
	Spellings []Spelling
	// Counts has, for each group, its keys below the first bound, from each bound to the next, and from the last on.
	Counts [][]int
	Sums   RowSums
}

// An OutlineQuestion asks what each column is like. The ends of a column that is given as categories are
// left out, and so are those of one that looks like ids, unless it is among those Used as numbers.
type OutlineQuestion struct{ Used []int }

// An Outline is a [Summary] without any value.
type Outline struct {
	Rows        int
	Columns     []ColumnSummary
	DecimalMark string
	// Notes quote nothing.
	Notes []string
}

// A ValuesQuestion asks about the values of some columns, in the rows that the plan keeps. The site
// counts each column's Known values if there are any lists, and otherwise names those that it may.
type ValuesQuestion struct {
	Columns []int
	Known   []ValueList
}

// A ValueList belongs to one column.
type ValueList struct{ Values []Value }

// ValueCounts answer for one column.
type ValueCounts struct {
	Named []NamedValue
	Known []int
	// Rest is all that is not known.
	Rest Unnamed
}

// A NamedValue has a spelling if it is a number.
type NamedValue struct {
	Value    Value
	Spelling string
}

// A SpellingsQuestion asks how the numbers that the site may name are spelled in the label's column.
type SpellingsQuestion struct{ Column int }

// A CountsQuestion asks how many of the rows' keys lie between rising bounds, in each group of keys.
type CountsQuestion struct {
	Keys   Keys
	Bounds [][]uint64
}

// Keys give rows numbers by which they can be put in order. One field is set, beside Every.
type Keys struct {
	// Numbers has a column for each group, of whose kept rows the numbers are the keys.
	Numbers []int
	// Hashed makes one group, of all rows' hashes by these columns.
	Hashed []int
	// Tickets has a group for each class, of the kept rows' tickets in a draw that is still to come.
	Tickets *Draw
	// Drawn is Tickets for the plan's last draw, which must have taken no row yet.
	Drawn bool
	// Every, if set, has a number for each group. Only hashes and tickets that it divides are counted.
	Every []int
	// Sample, if set, is about the most rows whose numbers are looked at. Each then stands for several.
	Sample int
}

// A SumsQuestion asks about the kept rows.
type SumsQuestion struct {
	Fences []Fence
	// Dates are columns.
	Dates []int
	// Target, if set, has the label's column and the ends of its numbers.
	Target *Fence
}

// A Fence parts a column's numbers from Low to High from the others. Their sums are of distances from Centre.
type Fence struct {
	Column            int
	Low, High, Centre float64
}

// RowSums answer a [SumsQuestion].
type RowSums struct {
	Rows int
	// Kept and Whole have an entry for each fence. Whole is about all rows.
	Kept, Whole []FenceSums
	Calendars   []Calendar
	Target      TargetSums
}

// FenceSums are what a site tells of a [reach].
type FenceSums struct {
	All, Inside     PowerSums
	Least, Greatest float64
}

// PowerSums are [Moments] about a number that both ends know.
type PowerSums struct {
	Count        int
	Sum, Squares float64
}
