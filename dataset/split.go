package dataset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/families/classicfamily"
	"github.com/gaggle/gaggle/ml"
)

// An output is a file that Split writes.
type output struct {
	name  string
	write func(io.Writer) error
}

// Split writes source's table, or the built-in letters, into dir as shards and a validation
// file in the classic form. The set that it returns describes those files.
//
// A table's column names and labels go into a small file beside the shards, which Load reads.
// Split refuses a folder that holds other shards, and changes nothing in one that holds these.
func (r Reader) Split(ctx context.Context, source Source, dir string) (*Set, error) {
	if r.Root != nil {
		return nil, errors.New("shards cannot be written by a reader that has a root")
	}
	if info, err := r.Stat(source.Path); source.Path != "" && err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name the table to split", source.Path)
	}
	if source.NoHoldout && source.Validate == "" {
		return nil, errors.New("a folder of shards needs validation rows, so some must be held out")
	}
	// These are the files that Python nodes read. Any model may train on them, so the table gets today's rules.
	load, encoding := r.loadTable, classicfamily.Family.Encoding
	if encoding.AsReleased = false; source.Path == "" {
		load = r.loadFolder
	}
	set, err := load(ctx, source, encoding)
	if err != nil {
		return nil, err
	}

	// The validation file goes last, so that a folder that was left half written is refused.
	var outputs []output
	if source.Path != "" {
		set.Schema.Sharded = true
		outputs = append(outputs, output{sideFileName, func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "\t")
			return encoder.Encode(set.Schema)
		}})
	}
	shards := append(slices.Clone(set.Shards), set.Validation)
	for i, shard := range shards {
		shards[i].Path, shards[i].NotPlain = inFolder(dir, shard.Name).path, whyNotPlain(shard.Block)
		outputs = append(outputs, output{shard.Name, func(w io.Writer) error { return writeRows(ctx, w, shard.Block) }})
	}
	set.Shards, set.Validation = shards[:len(shards)-1], shards[len(shards)-1]
	if slices.ContainsFunc(shards, func(shard Shard) bool { return shard.NotPlain != "" }) {
		set.Notes = append(set.Notes, "not all features are integers, so these shards are for Go nodes only")
	}
	if err := r.writeOutputs(dir, outputs); err != nil {
		return nil, err
	}
	return set, nil
}

func whyNotPlain(block ml.Block) string {
	features := make([]float64, block.Features())
	for row := range block.Rows() {
		classicfamily.Family.Encoding.Row(block, row, table.Target{}, features)
		if slices.ContainsFunc(features, func(value float64) bool { return !text.IsInteger(value) }) {
			return notIntegers
		}
	}
	return ""
}

func writeRows(ctx context.Context, w io.Writer, block ml.Block) error {
	features := make([]float64, block.Features())
	var line []byte
	for row := range block.Rows() {
		if row%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		label := classicfamily.Family.Encoding.Row(block, row, table.Target{}, features).Target
		line = line[:0]
		for _, value := range features {
			line = append(text.AppendNumber(line, value), ',')
		}
		line = append(text.AppendNumber(line, label), '\n')
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (r Reader) writeOutputs(dir string, outputs []output) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return confine.PathError(dir, err)
	}
	existing, err := r.files().List(dir, "")
	if err != nil {
		return err
	}
	pending := make(map[string]output, len(outputs))
	for _, out := range outputs {
		pending[out.name] = out
	}
	for _, info := range existing {
		name := info.Name()
		out, wanted := pending[name]
		if !wanted && !strings.HasPrefix(name, shardPrefix) && name != sideFileName {
			continue
		}
		if !wanted || !r.holds(filepath.Join(dir, name), out) {
			return fmt.Errorf("%s already holds %s, which is not from this split; choose another folder or remove the old files", dir, name)
		}
		delete(pending, name)
	}

	var written []string
	for _, out := range outputs {
		if _, ok := pending[out.name]; !ok {
			continue
		}
		path := filepath.Join(dir, out.name)
		if err := atomicfile.Write(path, out.write); err != nil {
			for _, path := range written {
				os.Remove(path)
			}
			return err
		}
		written = append(written, path)
	}
	return nil
}

// holds reports whether the file at path is what out would write.
func (r Reader) holds(path string, out output) bool {
	file, err := r.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	have, want := sha256.New(), sha256.New()
	_, err = io.Copy(have, file)
	return err == nil && out.write(want) == nil && bytes.Equal(have.Sum(nil), want.Sum(nil))
}
