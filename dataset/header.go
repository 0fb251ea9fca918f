package dataset

import (
	"context"

	"github.com/gaggle/gaggle/internal/data/text"
)

// Header returns the names of a table's columns, or nil if it has no header. It
// reads only the first rows.
func (r Reader) Header(ctx context.Context, path string) (names []string, err error) {
	err = r.withLines(ctx, path, func(lines *text.Lines) error {
		table, err := text.NewTable(lines, text.Options{})
		switch {
		case err != nil:
			return err
		case table.Width == 0:
			return pathError(path, ErrNoRows)
		}
		names = table.Header
		return nil
	})
	return names, err
}
