package classic

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// A block's binary form is little-endian: a version byte, the features
// (uint32) and the rows (uint64), then each row's features (float64) and label
// (int32). It is independent of the layout in memory.
const (
	blockVersion = 1
	blockHeader  = 1 + 4 + 8
	streamBuffer = 8 << 10
)

// WriteTo writes the form that [ReadBlock] reads.
func (s *Block) WriteTo(w io.Writer) (written int64, err error) {
	b := append(make([]byte, 0, streamBuffer), blockVersion)
	b = binary.LittleEndian.AppendUint32(b, uint32(s.features))
	b = binary.LittleEndian.AppendUint64(b, uint64(s.Rows()))
	flush := func() error {
		n, err := w.Write(b)
		written, b = written+int64(n), b[:0]
		return err
	}
	var row []float64
	for i := range s.Rows() {
		if len(b)+8*s.features+4 > streamBuffer {
			if err := flush(); err != nil {
				return written, err
			}
		}
		row = slices.Grow(row[:0], s.features)[:s.features]
		label := s.Row(i, row)
		b = binary.LittleEndian.AppendUint32(appendFloats(b, row), uint32(label))
	}
	err = flush()
	return written, err
}

// ReadBlock is the inverse of [Block.WriteTo]. It reads exactly size bytes,
// which may come from anyone: memory grows only as they arrive.
func ReadBlock(r io.Reader, size int64) (*Block, error) {
	in := bufio.NewReaderSize(io.LimitReader(r, size), streamBuffer)
	header, err := take(in, blockHeader)
	if err != nil {
		return nil, err
	}
	if header[0] != blockVersion {
		return nil, versionError("the shard is", header[0], blockVersion)
	}
	features, rows := int64(int32(binary.LittleEndian.Uint32(header[1:]))), binary.LittleEndian.Uint64(header[5:])
	body, rowSize := size-blockHeader, 8*features+4
	if features < 0 || body%rowSize != 0 || uint64(body/rowSize) != rows {
		return nil, fmt.Errorf("the shard has %d bytes, which does not fit %d rows of %d features", size, rows, features)
	}
	builder := NewBlockBuilder(int(features))
	var row []float64
	for range rows {
		if row, err = readFloats(in, row[:0], int(features)); err != nil {
			return nil, err
		}
		label, err := take(in, 4)
		if err != nil {
			return nil, err
		}
		builder.Append(row, int(int32(binary.LittleEndian.Uint32(label))))
	}
	return builder.Block(), nil
}

func readFloats(in *bufio.Reader, values []float64, count int) ([]float64, error) {
	for len(values) < count {
		have, more := len(values), min(count-len(values), streamBuffer/8)
		b, err := take(in, 8*more)
		if err != nil {
			return nil, err
		}
		values = slices.Grow(values, more)[:have+more]
		decodeFloats(values[have:], b)
	}
	return values, nil
}

// take returns the next n bytes, which are valid until the next read.
func take(in *bufio.Reader, n int) ([]byte, error) {
	b, err := in.Peek(n)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, fmt.Errorf("reading the shard: %w", err)
	}
	_, err = in.Discard(n)
	return b, err
}
