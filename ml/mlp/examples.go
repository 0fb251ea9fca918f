package mlp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gaggle/gaggle/ml"
)

// Examples is an [ml.Block] of standardised rows.
type Examples struct {
	features int
	x        []float32
	labels   []int32
}

// NewExamples keeps x, which is row-major, and labels. The label -1 stands for
// a class that training never saw: such a row cannot be trained on, and always
// counts as an error. NewExamples panics if the lengths disagree.
func NewExamples(features int, x []float32, labels []int32) *Examples {
	if len(x) != features*len(labels) {
		panic(fmt.Sprintf("mlp: %d values are not %d rows of %d features", len(x), len(labels), features))
	}
	return &Examples{features: features, x: x, labels: labels}
}

// Kind is [ml.MLP].
func (e *Examples) Kind() ml.Kind { return ml.MLP }

// Rows is the number of examples.
func (e *Examples) Rows() int { return len(e.labels) }

// Features is the length of a row.
func (e *Examples) Features() int { return e.features }

// Size is the memory that the rows hold, in bytes.
func (e *Examples) Size() int64 { return 4 * int64(len(e.x)+len(e.labels)) }

// Row returns the features of row i, which must not be changed, and its label.
func (e *Examples) Row(i int) ([]float32, int32) {
	end := (i + 1) * e.features
	return e.x[i*e.features : end : end], e.labels[i]
}

// examplesFor returns data as rows that networks of this shape can read.
func examplesFor(s shape, data ml.Block) (*Examples, error) {
	e, ok := data.(*Examples)
	if !ok {
		return nil, fmt.Errorf("the rows are laid out for the %s model, not for mlp", data.Kind())
	}
	if e.features != s.features() {
		return nil, fmt.Errorf("the rows have %d features where the model takes %d", e.features, s.features())
	}
	return e, nil
}

const examplesVersion = 1

// examplesHeader is followed by the features, then the labels.
type examplesHeader struct {
	Version, Features uint32
	Rows              uint64
}

// WriteTo writes the form that [ReadExamples] reads.
func (e *Examples) WriteTo(w io.Writer) (int64, error) {
	header := examplesHeader{examplesVersion, uint32(e.features), uint64(e.Rows())}
	if err := binary.Write(w, binary.LittleEndian, header); err != nil {
		return 0, err
	}
	written := int64(binary.Size(header))
	if err := writeWords(w, e.x, &written); err != nil {
		return written, err
	}
	err := writeWords(w, e.labels, &written)
	return written, err
}

func writeWords[T word](w io.Writer, words []T, written *int64) error {
	var buffer []byte
	for piece := range slices.Chunk(words, 16<<10) {
		buffer = appendWords(buffer[:0], piece)
		n, err := w.Write(buffer)
		*written += int64(n)
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadExamples reads the size bytes that [Examples.WriteTo] wrote. It trusts
// nothing in them, and allocates no more than size.
func ReadExamples(r io.Reader, size int64) (*Examples, error) {
	var header examplesHeader
	if err := binary.Read(io.LimitReader(r, size), binary.LittleEndian, &header); err != nil {
		return nil, fmt.Errorf("reading the header of mlp rows: %w", err)
	}
	if header.Version != examplesVersion {
		return nil, fmt.Errorf("the mlp rows have version %d, and this gaggle reads version %d", header.Version, examplesVersion)
	}
	body, rowBytes := size-int64(binary.Size(header)), 4*(int64(header.Features)+1)
	if header.Features == 0 || header.Features > math.MaxInt32 || body > math.MaxInt ||
		body%rowBytes != 0 || uint64(body/rowBytes) != header.Rows {
		return nil, fmt.Errorf("%d bytes cannot hold %d mlp rows of %d features", size, header.Rows, header.Features)
	}
	features, rows := int(header.Features), int(header.Rows)
	e := NewExamples(features, make([]float32, rows*features), make([]int32, rows))
	for _, part := range [][]byte{memoryOf(e.x), memoryOf(e.labels)} {
		if _, err := io.ReadFull(r, part); err != nil {
			return nil, fmt.Errorf("reading mlp rows: %w", err)
		}
		swapIfBigEndian(part)
	}
	if !allFinite(e.x) {
		return nil, errors.New("the mlp rows hold a number that is not finite")
	}
	if rows > 0 && slices.Min(e.labels) < -1 {
		return nil, errors.New("the mlp rows hold a label below -1")
	}
	return e, nil
}
