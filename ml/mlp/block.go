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

// A Block is an [ml.Block] of standardised rows.
type Block struct {
	features int
	x        []float32
	// A block has labels, or for a regression targets.
	labels  []int32
	targets []float32
	loss    loss
}

// NewBlock keeps x, which is row-major, and labels. The label -1 stands for
// a class that training never saw: such a row cannot be trained on, and always
// counts as an error. NewBlock panics if the lengths disagree.
func NewBlock(features int, x []float32, labels []int32) *Block {
	if len(x) != features*len(labels) {
		panic(fmt.Sprintf("mlp: %d values are not %d rows of %d features", len(x), len(labels), features))
	}
	return &Block{features: features, x: x, labels: labels}
}

// NewRegressionBlock keeps x, which is row-major, and targets, which should be
// standardised like the features. It panics if the lengths disagree.
func NewRegressionBlock(features int, x, targets []float32) *Block {
	if len(x) != features*len(targets) {
		panic(fmt.Sprintf("mlp: %d values are not %d rows of %d features", len(x), len(targets), features))
	}
	return &Block{features: features, x: x, targets: targets, loss: squaredError}
}

// Kind is [ml.MLP].
func (b *Block) Kind() ml.Kind { return ml.MLP }

// Rows is the number of rows.
func (b *Block) Rows() int { return len(b.labels) + len(b.targets) }

// Features is the length of a row.
func (b *Block) Features() int { return b.features }

// Size is the memory that the rows hold, in bytes.
func (b *Block) Size() int64 { return 4 * int64(len(b.x)+b.Rows()) }

// Row returns the features of row i, which must not be changed, and its label,
// which is 0 in a regression.
func (b *Block) Row(i int) ([]float32, int32) {
	end := (i + 1) * b.features
	if b.loss == squaredError {
		return b.x[i*b.features : end : end], 0
	}
	return b.x[i*b.features : end : end], b.labels[i]
}

// Targets returns a regression's targets, which must not be changed. It is nil for a block with labels.
func (b *Block) Targets() []float32 { return b.targets }

// Rows are what a network is trained on, wherever they are kept.
type Rows struct {
	Count int
	// Read fills features with those of row i, and returns the number of its class, or its standardised target.
	Read func(i int, features []float32) (target float64)
}

func (b *Block) rows() Rows {
	return Rows{b.Rows(), func(i int, features []float32) float64 {
		x, label := b.Row(i)
		copy(features, x)
		if b.loss == squaredError {
			return float64(b.targets[i])
		}
		return float64(label)
	}}
}

// blockFor returns data as rows that networks of this shape and loss can read.
func blockFor(s shape, want loss, data ml.Block) (*Block, error) {
	b, ok := data.(*Block)
	if !ok {
		return nil, fmt.Errorf("the rows are laid out for the %s model, not for mlp", data.Kind())
	}
	if b.features != s.features() {
		return nil, fmt.Errorf("the rows have %d features where the model takes %d", b.features, s.features())
	}
	if b.loss != want {
		return nil, fmt.Errorf("the rows are for a %v, and the model is for a %v", b.loss, want)
	}
	return b, nil
}

// blockHeader is followed by the features, then the labels or the targets.
type blockHeader struct {
	Version, Features uint32
	Rows              uint64
}

// WriteTo writes the form that [ReadBlock] reads.
func (b *Block) WriteTo(w io.Writer) (int64, error) {
	header := blockHeader{uint32(b.loss.version()), uint32(b.features), uint64(b.Rows())}
	if err := binary.Write(w, binary.LittleEndian, header); err != nil {
		return 0, err
	}
	written := int64(binary.Size(header))
	if err := writeWords(w, b.x, &written); err != nil {
		return written, err
	}
	if err := writeWords(w, b.targets, &written); err != nil {
		return written, err
	}
	err := writeWords(w, b.labels, &written)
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

// ReadBlock reads the size bytes that [Block.WriteTo] wrote. It trusts
// nothing in them, and allocates no more than size.
func ReadBlock(r io.Reader, size int64) (*Block, error) {
	var header blockHeader
	if err := binary.Read(io.LimitReader(r, size), binary.LittleEndian, &header); err != nil {
		return nil, fmt.Errorf("reading the header of mlp rows: %w", err)
	}
	loss, ok := lossOf(header.Version)
	if !ok {
		return nil, fmt.Errorf("the mlp rows have version %d, and this gaggle reads versions 1 and 2", header.Version)
	}
	body, rowBytes := size-int64(binary.Size(header)), 4*(int64(header.Features)+1)
	if header.Features == 0 || header.Features > math.MaxInt32 || body > math.MaxInt ||
		body%rowBytes != 0 || uint64(body/rowBytes) != header.Rows {
		return nil, fmt.Errorf("%d bytes cannot hold %d mlp rows of %d features", size, header.Rows, header.Features)
	}
	features, rows := int(header.Features), int(header.Rows)
	b := &Block{features: features, x: make([]float32, rows*features), loss: loss}
	if loss == squaredError {
		b.targets = make([]float32, rows)
	} else {
		b.labels = make([]int32, rows)
	}
	for _, part := range [][]byte{memoryOf(b.x), memoryOf(b.labels), memoryOf(b.targets)} {
		if _, err := io.ReadFull(r, part); err != nil {
			return nil, fmt.Errorf("reading mlp rows: %w", err)
		}
		swapIfBigEndian(part)
	}
	if !allFinite(b.x) || !allFinite(b.targets) {
		return nil, errors.New("the mlp rows hold a number that is not finite")
	}
	if len(b.labels) > 0 && slices.Min(b.labels) < -1 {
		return nil, errors.New("the mlp rows hold a label below -1")
	}
	return b, nil
}
