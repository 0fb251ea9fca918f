package text

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
)

// Real tables shrink three to fifty times under gzip, and one row over and over shrinks hundreds of times.
// Only a reader with a limit on size is bound by this: one without keeps no rows.
const (
	maxExpansion  = 100
	freeExpansion = 8 << 20
)

const gzipMagic = "\x1f\x8b"

// unwrap has l read r unpacked, and in UTF-8 if it was in UTF-16 or UTF-32.
func (l *Lines) unwrap(ctx context.Context, r io.Reader, maxBytes int64) error {
	raw := &meter{ctx: ctx, r: r, limit: maxBytes}
	head, r, err := peek(raw)
	if err == nil && bytes.HasPrefix(head, []byte(gzipMagic)) {
		l.Wrapping = "it is compressed"
		if r, err = gzip.NewReader(r); err == nil {
			head, r, err = peek(&meter{ctx: ctx, r: r, limit: maxBytes, packed: raw})
		}
	}
	if err != nil {
		return err
	}
	if format := otherFormat(head); format != "" {
		return fmt.Errorf("it is %s; save or unpack it as CSV text", format)
	}
	l.r, l.unicode = r, bytes.HasPrefix(head, []byte(utf8Mark))
	if wide := WideEncoding(head); wide != nil {
		l.r, l.unicode, l.Wrapping = wide.NewDecoder().Reader(r), true, "it is in UTF-16 or UTF-32"
	} else if l.unicode && l.Wrapping == "" {
		l.Wrapping = "it has a byte-order mark"
	}
	return nil
}

// peek returns the first bytes of r, and a reader that still holds them.
func peek(r io.Reader) ([]byte, io.Reader, error) {
	head, err := io.ReadAll(io.LimitReader(r, 64))
	if len(head) < 64 {
		return head, bytes.NewReader(head), err
	}
	return head, io.MultiReader(bytes.NewReader(head), r), err
}

// otherFormat names the files that people most often mistake for a table.
func otherFormat(head []byte) string {
	for _, format := range [...]struct{ magic, name string }{
		{"PK\x03\x04", "a zip archive or a workbook"},
		{"\xd0\xcf\x11\xe0", "an Excel workbook"},
		{"PAR1\x15", "a Parquet file"},
		{"ARROW1\x00", "an Arrow or Feather file"},
		{"\x93NUMPY", "a NumPy array"},
		{"\xfd7zXZ", "compressed with xz"},
		{"\x28\xb5\x2f\xfd", "compressed with zstd"},
		{"BZh91AY", "compressed with bzip2"},
		{gzipMagic, "compressed twice"},
		{"%PDF-", "a PDF document"},
		{`{\rtf`, "a rich-text document"},
		{`{"`, "JSON"},
		{`[{"`, "JSON"},
		{"<?xml", "XML"},
		{"<!DOCTYPE", "a web page"},
	} {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return format.name
		}
	}
	return ""
}

// A meter ends a stream that has grown too large or is no longer wanted.
type meter struct {
	ctx         context.Context
	r           io.Reader
	read, limit int64  // a limit of 0 is none
	packed      *meter // of the compressed stream, if this one is unpacked
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.r.Read(p)
	m.read += int64(n)
	switch {
	case m.limit > 0 && m.read > m.limit:
		return 0, fmt.Errorf("it holds more than the limit of %d bytes", m.limit)
	case m.packed == nil:
	case m.limit > 0 && m.read > freeExpansion && m.read/maxExpansion > m.packed.read:
		return 0, fmt.Errorf("it unpacks to over %d times its size; if that is meant, gunzip it first", maxExpansion)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, errors.New("its gzip data is cut short")
	}
	return n, err
}
