package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/family"
)

const notAFile = "it is part of a table; 'gaggle split' writes shards that Python nodes can read"

func (r Reader) loadTable(ctx context.Context, source Source, encoding family.Encoding) (*Set, error) {
	if source.Shards < 0 {
		return nil, fmt.Errorf("a table cannot be cut into %d shards", source.Shards)
	}
	if err := r.settleHoldout(&source); err != nil {
		return nil, err
	}
	whole, err := r.readTable(ctx, source, source.rules(encoding))
	if err != nil {
		return nil, err
	}
	large := whole.Rows*whole.Width > 1<<22
	set, err := r.encodeTable(ctx, whole, source, encoding)
	if err == nil && source.Validate != "" {
		err = r.addValidation(ctx, set, source, encoding)
	}
	if err != nil {
		return nil, err
	}
	if large {
		// Training can then take the memory of the table's cells, which lowers the trees' peak by a sixth.
		runtime.GC()
	}
	return set, nil
}

// settleHoldout makes a source's Holdout the share that is to be held out, which may be 0.
func (r Reader) settleHoldout(source *Source) error {
	source.Holdout = cmp.Or(source.Holdout, DefaultHoldout)
	err := table.CheckShare(source.Holdout)
	if source.NoHoldout {
		source.Holdout, err = 0, nil
	}
	if source.Validate != "" {
		source.Holdout = 0
		_, err = r.Stat(source.Validate)
	}
	return err
}

func (r Reader) readTable(ctx context.Context, source Source, rules table.Rules) (whole *table.Table, err error) {
	if err := r.checkTableFiles(source); err != nil {
		return nil, err
	}
	err = r.withTable(source.tablePaths(), source.Sheet, func(file reader.Source) (err error) {
		whole, err = table.Read(ctx, file, rules, source.threads())
		return err
	})
	return whole, err
}

func (s Source) rules(encoding family.Encoding) table.Rules {
	return table.Rules{
		Label: s.Label, Ignore: s.Ignore, Types: s.Types, Missing: s.Missing, Encoding: s.Encoding,
		AsReleased: s.AsReleased || encoding.AsReleased,
	}
}

func (s Source) options(encoding family.Encoding) table.Options {
	options := encoding.TableOptions()
	options.Holdout, options.Seed, options.Task = s.Holdout, s.Seed, s.Task
	return options
}

// An Inspection says what training would make of each column of a table.
type Inspection = table.Inspection

// Inspect reads a table as [Reader.Load] does. What would stop training is among its faults, and no error.
func (r Reader) Inspect(ctx context.Context, source Source) (Inspection, error) {
	f, err := families.Named(cmp.Or(source.Model, families.ForTable))
	if err != nil {
		return Inspection{}, err
	}
	rules := source.rules(f.Encoding)
	rules.Inspecting = true
	whole, err := r.readTable(ctx, source, rules)
	if err != nil {
		return Inspection{}, err
	}
	return whole.Inspect(source.options(f.Encoding)), nil
}

// encodeTable cuts a table into shards and, if source has a Holdout, validation rows.
func (r Reader) encodeTable(ctx context.Context, whole *table.Table, source Source, encoding family.Encoding) (*Set, error) {
	split, err := whole.Split(source.options(encoding))
	if err != nil {
		return nil, err
	}
	set := &Set{Schema: split.Schema, Features: split.Schema.Features(), Classes: len(split.Schema.Labels), Notes: split.Notes}
	if err := checkSize(whole.Rows, set.Features, r.files().MaxBytes()); err != nil {
		return nil, confine.PathError(whole.Name, err)
	}

	count := min(cmp.Or(source.Shards, encoding.Shards(len(split.Training), set.Features)), len(split.Training))
	if count < source.Shards {
		set.Notes = append(set.Notes, fmt.Sprintf("%s: there are rows for only %s", whole.Name, text.Count(count, "shard")))
	}
	rows := append(split.Deal(count), split.Validation)
	if source.Check != nil {
		outline, err := outlineOf(ctx, split, rows, encoding)
		if err != nil {
			return nil, err
		}
		if err := source.Check(outline); err != nil {
			return nil, err
		}
	}
	shards := make([]Shard, len(rows))
	err = forEach(len(rows), source.threads(), func(i int) error {
		builder := encoding.NewBuilder(set.Features, len(rows[i]), set.Schema.Target)
		err := split.Encode(ctx, rows[i], builder.Append)
		shards[i] = Shard{Name: shardName(i), Block: builder.Block(), NotPlain: notAFile}
		return err
	})
	set.Shards, set.Validation = shards[:count], shards[count]
	set.Validation.Name = validationName
	slices.SortFunc(set.Shards, byName)
	if err == nil && source.NoHoldout && source.Validate == "" {
		set.Validation.Block, set.NoHoldout = set.Sample(watchedRows), true
	}
	return set, err
}

func byName(a, b Shard) int { return strings.Compare(a.Name, b.Name) }

// checkSize bounds what one-hot columns can make of a small file.
func checkSize(rows, features int, maxBytes int64) error {
	switch {
	case features == 0:
		return errors.New("no column is left to learn from, as all but the label are ids, free text or empty; 'gaggle inspect' shows why")
	case features > text.MaxColumns:
		return fmt.Errorf("its columns give %d features, more than the limit of %d", features, text.MaxColumns)
	case int64(rows)*int64(features) > maxBytes/2:
		return fmt.Errorf("%d rows of %d features are more than the limit of %d values", rows, features, maxBytes/2)
	}
	return nil
}

// addValidation reads a table's separate validation file as a prediction would.
func (r Reader) addValidation(ctx context.Context, set *Set, source Source, encoding family.Encoding) error {
	return r.withTable([]string{source.Validate}, source.Sheet, func(file reader.Source) error {
		scanner, err := table.Scan(ctx, set.Schema, file)
		if err != nil {
			return err
		}
		builder := encoding.NewBuilder(set.Features, 0, set.Schema.Target)
		rows, unlabelled, unknown := 0, 0, 0
		for scanner.Next() {
			_, class, present := scanner.Label()
			if !present {
				unlabelled++
				continue
			}
			target, err := scanner.Target()
			if err != nil {
				return err
			}
			if class < 0 && set.Classes > 0 {
				unknown++
			}
			builder.Append(family.Row{Features: scanner.Features(), Target: target})
			if rows++; rows%1024 == 0 {
				if err := checkSize(rows, set.Features, r.files().MaxBytes()); err != nil {
					return confine.PathError(file.Name, err)
				}
			}
		}
		switch {
		case scanner.Err() != nil:
			return scanner.Err()
		case rows == 0 && unlabelled > 0:
			return fmt.Errorf("%s has no labels to validate on; it needs the label column of %s", file.Name, source.Path)
		case rows == 0:
			return confine.PathError(file.Name, ErrNoRows)
		}
		set.Validation = Shard{Name: validationName, Block: builder.Block(), NotPlain: notAFile}
		set.Notes = slices.Concat(set.Notes, scanner.Notes(), table.UnlabelledNote(file.Name, unlabelled), r.sameFileNote(source))
		if unknown > 0 {
			set.Notes = append(set.Notes, unknownLabelsNote(file.Name, unknown))
		}
		return nil
	})
}

func (r Reader) sameFileNote(source Source) []string {
	validation, err := r.Stat(source.Validate)
	for _, path := range source.tablePaths() {
		if file, otherErr := r.Stat(path); err == nil && otherErr == nil && os.SameFile(file, validation) {
			return []string{trainedOnNote(path)}
		}
	}
	return nil
}

// Header returns the names of a table's columns, or nil if it has no header. It
// reads only the first rows.
func (r Reader) Header(ctx context.Context, path string) (names []string, err error) {
	err = r.withFile(path, func(file reader.Source) error {
		rows, err := reader.Open(ctx, file, reader.Hints{})
		if err == nil {
			names = rows.Layout().Header
		}
		return err
	})
	return names, err
}
