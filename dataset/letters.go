package dataset

import (
	_ "embed"
	"strings"
)

// The data are David J. Slate's "Letter Recognition", UCI Machine Learning Repository, 1991.
//
//go:embed letters/letters.csv
var letters string

// letterFiles cuts the letters into the standard job's shards and, last, its validation file.
func letterFiles() []shardFile {
	const shards, rowsEach = 11, 1500
	var files []shardFile
	rest := letters
	for shard := range shards {
		end := 0
		for range rowsEach {
			end += strings.IndexByte(rest[end:], '\n') + 1
		}
		files, rest = append(files, shardFile{name: shardName(shard), builtIn: rest[:end]}), rest[end:]
	}
	return append(files, shardFile{name: validationName, builtIn: rest})
}
