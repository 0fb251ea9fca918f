// Package text reads delimited text as people save it. It is the one place that
// knows encodings, line ends, separators, quotes, headers and number spellings.
//
// [Lines] turns bytes into UTF-8 lines, [Table] turns lines into rows of cells,
// and [Numbers] turns cells into values. All of them stream, in bounded memory.
package text
