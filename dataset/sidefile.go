package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/gaggle/gaggle/internal/base/confine"
)

// sideFileName holds the schema of the table that a folder's shards were split from.
const sideFileName = "gaggle-schema.json"

// readSideFile returns nil if the folder has none.
func (r Reader) readSideFile(dir string) (*Schema, error) {
	const largest = 64 << 20
	if dir == "" {
		return nil, nil
	}
	path := inFolder(dir, sideFileName).path
	file, err := r.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	var schema Schema
	// The decoder's own message would quote the file.
	if json.NewDecoder(io.LimitReader(file, largest)).Decode(&schema) != nil {
		return nil, fmt.Errorf("%s is damaged; split the table again", path)
	}
	schema.Sharded = true
	return &schema, confine.PathError(path, schema.Check())
}
