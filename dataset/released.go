package dataset

import (
	"context"
	"io"
	"io/fs"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/families/classicfamily"
	"github.com/gaggle/gaggle/ml/classic"
)

// Other programs reach the packages under internal through these names.

const (
	// DefaultMaxFileBytes bounds a file's size unless a [Reader] says otherwise.
	DefaultMaxFileBytes = confine.DefaultMaxFileBytes
	// DefaultHoldout is the share of a table that is kept for validation unless a [Source] says otherwise.
	DefaultHoldout = table.DefaultHoldout
)

// ErrNoRows is the cause when a shard or a table is empty.
var ErrNoRows = reader.ErrNoRows

type (
	// A Schema says how the cells of a row become features and a class. It is stored as JSON.
	Schema = table.Schema
	// A Column is a schema's account of one column.
	Column = table.Column
	// A Scanner encodes the rows of a file one at a time, as its schema's training rows were.
	Scanner = table.Scanner
	// A Node is an entry of a nodes file, whose lines are host,port[,load[,go|python[,tls]]].
	Node = nodefile.Entry
	// Part is another name for [Shard].
	Part = Shard
)

// Stat describes a file or a folder, following symbolic links.
func (r Reader) Stat(path string) (fs.FileInfo, error) { return r.files().Stat(path) }

// Open opens a regular file within the reader's limits.
func (r Reader) Open(path string) (io.ReadCloser, error) { return r.files().Open(path) }

// Nodes reads a nodes file, each node once, in the file's order.
func (r Reader) Nodes(path string) ([]Node, error) { return nodefile.Read(r.files(), path) }

// StrictNodes is [Reader.Nodes], but a load or a kind that cannot be read is an error.
func (r Reader) StrictNodes(path string) ([]Node, error) {
	return nodefile.ReadStrictly(r.files(), path)
}

// SetNodeKind records in a nodes file that the node at address is now a Python or a Go node.
func (r Reader) SetNodeKind(path, address string, python bool) error {
	return nodefile.SetKind(r.files(), path, address, python)
}

// Redact returns the message of an error from this package without anything
// that it quotes from a file, for callers who may not read that file.
func Redact(err error) string {
	if err == nil {
		return ""
	}
	return text.Redact(err.Error())
}

// Shard reads a classic shard: rows of numbers that end in a whole number, the label.
func (r Reader) Shard(ctx context.Context, path string) (*classic.Block, error) {
	if path == "" {
		return nil, confine.PathError(path, fs.ErrNotExist)
	}
	shard, err := r.readShard(ctx, shardFile{path: path}, classicfamily.Family.Encoding)
	if err != nil {
		return nil, err
	}
	return shard.block.(*classic.Block), nil
}
