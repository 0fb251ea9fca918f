package dataset

import (
	"context"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// SiteRows stand for a table whose rows stay at sites. They are for gaggle's own packages.
type SiteRows interface {
	Schema() *Schema
	Notes() []string
	// Shards has the id and the training rows of each site that has some.
	Shards() (ids []string, rows []int)
	ClassRows() []int
	// Digest names all rows, and how they are split and encoded.
	Digest() string
	HoldOut(share float64, seed uint64) (SiteRows, error)
}

// A SiteLoader splits and encodes a table at its sites. If watched is above 0, about so many training
// rows stand in for validation rows.
type SiteLoader func(ctx context.Context, rules table.Rules, options table.Options, watched int) (SiteRows, error)

func (r Reader) loadSites(ctx context.Context, source Source, encoding family.Encoding) (*Set, error) {
	if err := r.settleHoldout(&source); err != nil {
		return nil, err
	}
	watched := 0
	if source.NoHoldout && source.Validate == "" {
		watched = watchedRows
	}
	rows, err := source.Sites(ctx, source.rules(encoding), source.options(encoding), watched)
	if err != nil {
		return nil, err
	}
	set := setOf(rows)
	if set.NoHoldout = watched > 0; source.Validate != "" {
		err = r.addValidation(ctx, set, source, encoding)
	}
	return set, err
}

// setOf gives a set whose shards, and whose validation rows, have no blocks.
func setOf(rows SiteRows) *Set {
	schema := rows.Schema()
	set := &Set{Sites: rows, Schema: schema, Features: schema.Features(), Classes: len(schema.Labels), Notes: slices.Clip(rows.Notes())}
	ids, _ := rows.Shards()
	for _, id := range ids {
		set.Shards = append(set.Shards, Shard{Name: id, NotPlain: "it stays at its site"})
	}
	return set
}
