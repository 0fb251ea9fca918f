package dataset

import (
	"context"
	"errors"
)

func (r Reader) loadTable(_ context.Context, source Source) (*Set, error) {
	return nil, pathError(source.Path, errors.New("it is not a folder"))
}
