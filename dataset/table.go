package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

const notAFile = "it is part of a table; 'gaggle split' writes shards that Python nodes can read"

func (r Reader) loadTable(ctx context.Context, source Source) (*Set, error) {
	if source.Shards < 0 {
		return nil, fmt.Errorf("a table cannot be cut into %d shards", source.Shards)
	}
	source.Holdout = cmp.Or(source.Holdout, DefaultHoldout)
	err := checkShare(source.Holdout)
	if source.Validate != "" {
		source.Holdout = 0
		_, err = r.Stat(source.Validate)
	}
	if err != nil {
		return nil, err
	}

	var set *Set
	err = r.withLines(ctx, source.Path, func(lines *text.Lines) error {
		table, err := readSurvey(lines, source.Label)
		if err == nil {
			set, err = table.split(ctx, source, r.maxBytes())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if large := 16 << 20; len(set.Shards)*int(set.Shards[0].Block.Size()) > large {
		// Otherwise the collector paces itself by a heap that still held the cells.
		runtime.GC()
	}
	if source.Validate != "" {
		err = r.addValidation(ctx, set, source)
	}
	if err != nil {
		return nil, err
	}
	return set, nil
}

// split understands the table and cuts it into shards and, if source has a Holdout, validation rows.
func (s *survey) split(ctx context.Context, source Source, maxBytes int64) (*Set, error) {
	label, chosen, err := s.chooseLabel()
	if err != nil {
		return nil, err
	}
	kinds, leftOut, err := s.describeColumns(label)
	if err != nil {
		return nil, err
	}
	labels, classes := s.classify(label)
	random := rand.New(rand.NewPCG(source.Seed, splitStream))
	kept, held, err := stratify(random, classes, source.Holdout)
	if err != nil {
		return nil, pathError(s.Name, err)
	}

	training := make([]bool, s.rows())
	for _, row := range kept {
		training[row] = true
	}
	encoders, fitted := s.fit(kinds, training, source.Model == ml.MLP)
	schema := s.schema(label, labels, encoders)
	set := &Set{Schema: schema, Features: schema.Features(), Classes: len(labels)}
	if err := checkSize(s.rows(), set.Features, maxBytes); err != nil {
		return nil, pathError(s.Name, err)
	}
	set.Notes = slices.Concat(s.Notes(), s.labelNotes(label, labels, classes, chosen), leftOut, fitted)

	shards := min(cmp.Or(source.Shards, mlp.ShardCount(len(kept), set.Features)), len(kept))
	if shards < source.Shards {
		set.Notes = append(set.Notes, fmt.Sprintf("%s: there are rows for only %s", s.Name, text.Count(shards, "shard")))
	}
	hands := append(deal(random, kept, shards), held)
	parts := make([]Part, len(hands))
	err = forEach(len(hands), source.threads(), func(i int) error {
		builder := newBlockBuilder(source.Model, set.Features, len(hands[i]))
		err := s.encodeRows(ctx, builder, encoders, hands[i], classes)
		parts[i] = Part{Name: shardName(i), Block: builder.block(), NotPlain: notAFile}
		return err
	})
	set.Shards, set.Validation = parts[:shards], parts[shards]
	set.Validation.Name = validationName
	slices.SortFunc(set.Shards, byName)
	return set, err
}

func byName(a, b Part) int { return strings.Compare(a.Name, b.Name) }

// checkSize bounds what one-hot columns can make of a small file.
func checkSize(rows, features int, maxBytes int64) error {
	switch {
	case features == 0:
		return errors.New("no column is left to learn from, as all but the label are ids, free text or empty")
	case features > text.MaxColumns:
		return fmt.Errorf("its columns give %d features, more than the limit of %d", features, text.MaxColumns)
	case int64(rows)*int64(features) > maxBytes/2:
		return fmt.Errorf("%d rows of %d features are more than the limit of %d values", rows, features, maxBytes/2)
	}
	return nil
}

func (s *survey) schema(label int, labels []string, encoders []columnEncoder) *Schema {
	schema := &Schema{Version: schemaVersion, Width: s.Width, LabelPosition: label + 1, Labels: labels}
	if s.Header != nil {
		schema.Label = s.Header[label]
	}
	for _, encoder := range encoders {
		schema.Columns = append(schema.Columns, *encoder.Column)
	}
	return schema
}

func (s *survey) labelNotes(label int, labels []string, classes []int32, chosen string) (notes []string) {
	if chosen != "" {
		notes = append(notes, chosen)
	}
	if first := classes[0]; s.Header == nil && first >= 0 && !text.IsNumber(labels[first]) && !slices.Contains(classes[1:], first) {
		notes = append(notes, fmt.Sprintf("%s: only the first row has the label %s; if it is the header, name the label's column with --label", s.Name, text.Quote(labels[first])))
	}
	notes = append(notes, s.caseNote(label, labels)...)
	return append(notes, unlabelledNote(s.Name, s.profiles[label].missing)...)
}

func (s *survey) encodeRows(ctx context.Context, builder *blockBuilder, encoders []columnEncoder, rows, classes []int32) error {
	cells, features := make([]float64, s.Width), make([]float64, 0, builder.features)
	for i, row := range rows {
		if i%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		s.cells.Row(int(row), cells)
		features = features[:0]
		for _, encoder := range encoders {
			features = encoder.encode(features, cells[encoder.Position-1])
		}
		builder.append(features, int(classes[row]))
	}
	return nil
}

// addValidation reads a table's separate validation file as a prediction would.
func (r Reader) addValidation(ctx context.Context, set *Set, source Source) error {
	return r.withLines(ctx, source.Validate, func(lines *text.Lines) error {
		scanner, err := set.Schema.scanLines(lines)
		if err != nil {
			return err
		}
		builder := newBlockBuilder(source.Model, set.Features, 0)
		unlabelled, unknown := 0, 0
		for scanner.Next() {
			_, class, present := scanner.Label()
			if !present {
				unlabelled++
				continue
			}
			if class < 0 {
				unknown++
			}
			if builder.append(scanner.Features(), class); builder.rows%1024 == 0 {
				if err := checkSize(builder.rows, set.Features, r.maxBytes()); err != nil {
					return pathError(lines.Name, err)
				}
			}
		}
		switch {
		case scanner.Err() != nil:
			return scanner.Err()
		case builder.rows == 0 && unlabelled > 0:
			return fmt.Errorf("%s has no labels to validate on; it needs the label column of %s", lines.Name, source.Path)
		case builder.rows == 0:
			return pathError(lines.Name, ErrNoRows)
		}
		set.Validation = Part{Name: validationName, Block: builder.block(), NotPlain: notAFile}
		set.Notes = slices.Concat(set.Notes, scanner.Notes(), unlabelledNote(lines.Name, unlabelled), r.sameFileNote(source))
		if unknown > 0 {
			set.Notes = append(set.Notes, unknownLabelsNote(lines.Name, unknown))
		}
		return nil
	})
}

func (r Reader) sameFileNote(source Source) []string {
	table, err := r.Stat(source.Path)
	validation, otherErr := r.Stat(source.Validate)
	if err != nil || otherErr != nil || !os.SameFile(table, validation) {
		return nil
	}
	return []string{trainedOnNote(source.Path)}
}
