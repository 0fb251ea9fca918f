package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// folderSchema describes a folder's files, the last of which is for validation, without
// scaling. split is the schema that Split left there, or nil.
func folderSchema(source Source, encoding family.Encoding, read []*loadedShard, split *Schema) (*Schema, error) {
	first, named := leader(read), leader(read)
	for _, shard := range read {
		if named.header == nil {
			named = shard
		}
		if err := shard.agreesWith(first.String(), first.features, nil); err != nil {
			return nil, err
		}
		if err := shard.agreesWith(named.String(), first.features, named.header); err != nil {
			return nil, err
		}
	}

	schema := split
	if split == nil {
		described := read[:len(read)-1]
		if source.OnNodes {
			described = read // Only the validation file has been read.
		}
		schema = numberSchema(described, first.features, named.header)
		var err error
		if schema.Labels, err = folderLabels(source, encoding, read); err != nil {
			return nil, err
		}
	} else if err := first.agreesWith(inFolder(source.Path, sideFileName).path, split.Features(), nil); err != nil {
		return nil, err
	}
	if source.Label != "" && text.Fold(source.Label) != text.Fold(schema.Label) && source.Label != strconv.Itoa(schema.LabelPosition) {
		return nil, fmt.Errorf("the label of a folder's shards is fixed, so it cannot be %q; choose it when you run 'gaggle split'", source.Label)
	}
	return schema, nil
}

func numberSchema(training []*loadedShard, features int, header []string) *Schema {
	schema := &Schema{Version: table.SchemaVersion, Width: features + 1, LabelPosition: features + 1, Columns: make([]Column, features)}
	rows := 0
	for _, shard := range training {
		rows += shard.rows
		for i, sum := range shard.sums {
			schema.Columns[i].Fill += sum
		}
	}
	for i := range schema.Columns {
		column := &schema.Columns[i]
		column.Position, column.Scale, column.Fill = i+1, 1, column.Fill/float64(max(rows, 1))
		if header != nil {
			column.Name, schema.Label = header[i], header[features]
		}
	}
	return schema
}

// folderLabels names the classes. In verbatim shards a label is the number of its class.
func folderLabels(source Source, encoding family.Encoding, read []*loadedShard) ([]string, error) {
	if !encoding.Verbatim {
		read = read[:len(read)-1]
	}
	seen := map[int]int{}
	for _, shard := range read {
		maps.Copy(seen, shard.labels)
	}
	values := slices.Sorted(maps.Keys(seen))
	lowest, highest := values[0], values[len(values)-1]
	switch {
	case encoding.Verbatim:
		end, _ := slices.BinarySearch(values, table.MaxClasses)
		lowest, highest = 0, max(0, min(values[max(end, 1)-1], table.MaxClasses-1))
	case len(values) == 1:
		return nil, fmt.Errorf("every row in the shards of %s has the label %s, and training needs two classes or more", source.Path, text.Quote(strconv.Itoa(lowest)))
	case len(values) > table.MaxClasses:
		return nil, fmt.Errorf("the last column of the shards in %s has more than the limit of %d classes", source.Path, table.MaxClasses)
	}
	// The gaps in a close run of labels become classes too, since a later shard may bring them.
	if span := highest - lowest + 1; encoding.Verbatim || span <= min(table.MaxClasses, 3*len(values)/2) && lowest >= 0 {
		values = values[:0]
		for value := lowest; value <= highest; value++ {
			values = append(values, value)
		}
	}
	labels := make([]string, len(values))
	for class, value := range values {
		labels[class] = strconv.Itoa(value)
	}
	return labels, nil
}
