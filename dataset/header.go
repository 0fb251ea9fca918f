package dataset

import (
	"context"

	"github.com/gaggle/gaggle/internal/data/reader"
)

// HeaderOf is [Reader.Header] for a table that is read as a source says.
func (r Reader) HeaderOf(ctx context.Context, source Source) (names []string, err error) {
	err = r.withTable([]string{source.Path}, source.Sheet, func(file reader.Source) error {
		rows, err := reader.Open(ctx, file, reader.Hints{Encoding: source.Encoding})
		if err == nil {
			names = rows.Layout().Header
		}
		return err
	})
	return names, err
}
