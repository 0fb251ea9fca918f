package trees

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

const blockVersion = 1

// maxFeatures leaves each column a few cells of a histogram.
const maxFeatures = maxCells / 4

// A blockHeader is followed by a byte for each column, which is 1 if it is wide, and then by the
// columns, the targets and the hashes.
type blockHeader struct {
	Version        uint8
	Rows, Features uint32
}

// WriteTo writes the form that [ReadBlock] reads.
func (b *Block) WriteTo(w io.Writer) (int64, error) {
	out := &blockWriter{w: w}
	widths := make([]uint8, len(b.columns))
	for i, c := range b.columns {
		widths[i] = uint8(oneIf(c.wide != nil))
	}
	writeValues(out, []blockHeader{{blockVersion, uint32(b.Rows()), uint32(b.Features())}})
	writeValues(out, widths)
	for _, c := range b.columns {
		writeValues(out, c.narrow)
		writeValues(out, c.wide)
	}
	writeValues(out, b.targets)
	writeValues(out, b.hashes)
	return out.written, out.err
}

type blockWriter struct {
	w       io.Writer
	buffer  []byte
	written int64
	err     error
}

// pieceValues bounds the buffers of reading and writing.
const pieceValues = 1 << 13

func writeValues[T blockHeader | uint8 | uint64 | float32 | float64](out *blockWriter, values []T) {
	for piece := range slices.Chunk(values, pieceValues) {
		if out.err != nil {
			return
		}
		out.buffer, _ = binary.Append(out.buffer[:0], le, piece) // These types have a fixed size.
		var n int
		n, out.err = out.w.Write(out.buffer)
		out.written += int64(n)
	}
}

func readValues[T uint8 | uint64 | float32 | float64](r io.Reader, count uint32) ([]T, error) {
	values := make([]T, count)
	for piece := range slices.Chunk(values, pieceValues) {
		if err := binary.Read(r, le, piece); err != nil {
			return nil, fmt.Errorf("the block is cut short: %w", err)
		}
	}
	return values, nil
}

// ReadBlock reads a block of size bytes, which may come from anyone.
func ReadBlock(r io.Reader, size int64) (*Block, error) {
	var header blockHeader
	if err := binary.Read(r, le, &header); err != nil {
		return nil, fmt.Errorf("the block is cut short: %w", err)
	}
	if header.Version != blockVersion {
		return nil, fmt.Errorf("the block has version %d, and this gaggle reads version %d", header.Version, blockVersion)
	}
	errSize := fmt.Errorf("a block of %d bytes cannot have %d rows of %d features", size, header.Rows, header.Features)
	if header.Rows > MaxRows || header.Features < 1 || header.Features > maxFeatures {
		return nil, errSize
	}
	widths, err := readValues[uint8](r, header.Features)
	if err != nil {
		return nil, err
	}
	rowBytes := int64(16)
	for _, wide := range widths {
		rowBytes += 4 << oneIf(wide != 0)
	}
	if size != int64(binary.Size(header)+len(widths))+rowBytes*int64(header.Rows) {
		return nil, errSize
	}

	b := &Block{columns: make([]column, len(widths))}
	for i, wide := range widths {
		if wide != 0 {
			b.columns[i].wide, err = readValues[float64](r, header.Rows)
		} else {
			b.columns[i].narrow, err = readValues[float32](r, header.Rows)
		}
		if err != nil {
			return nil, err
		}
	}
	if b.targets, err = readValues[float64](r, header.Rows); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(b.targets, func(target float64) bool { return !(math.Abs(target) <= maxMagnitude) }) {
		return nil, errors.New("the block has a target that is not a finite number")
	}
	b.hashes, err = readValues[uint64](r, header.Rows)
	return b, err
}
