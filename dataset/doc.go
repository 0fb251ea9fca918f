// Package dataset loads a job's data: a folder of shards or a single table becomes a [Set] of
// blocks, in the encoding of the job's model. The set's [Schema] records how cells became features,
// so that a [Scanner] can treat new rows in the same way.
//
// A file as people save it gives the same result as a clean one, whatever its
// encoding, separator, line ends and number spellings. Whatever was left out or
// guessed is told in notes, and a fault is an error that names the file, the
// line and the value.
package dataset
