package mlp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/ml/internal/kernel/f32"
)

// A Network applies its layers in order, with a ReLU between them and,
// unless it is for a regression, a softmax after the last.
type Network struct {
	Layers []Layer
}

// A Layer maps a row x to x·W + B.
type Layer struct {
	In, Out int
	W       []float32 // In×Out, row-major
	B       []float32 // Out
}

// A shape lists a network's widths: the features, the hidden layers, the classes.
//
// Weights lie in one slice, layer after layer, and for an ensemble network
// after network. A layer is In+1 rows of Out numbers: W, then B. With a
// constant 1 after each layer's input, no arithmetic treats the bias apart.
type shape []int

func (s shape) features() int { return s[0] }
func (s shape) classes() int  { return s[len(s)-1] }
func (s shape) layers() int   { return len(s) - 1 }

func (s shape) parameters() int {
	total := 0
	for l := range s.layers() {
		total += (s[l] + 1) * s[l+1]
	}
	return total
}

// matrices returns the layers of one network's weights, sharing their memory.
func (s shape) matrices(weights []float32) []f32.Matrix {
	layers := make([]f32.Matrix, s.layers())
	for l := range layers {
		rows, cols := s[l]+1, s[l+1]
		layers[l] = f32.Matrix{Data: weights[:rows*cols], Rows: rows, Cols: cols, Stride: cols}
		weights = weights[rows*cols:]
	}
	return layers
}

// network copies one network's weights.
func (s shape) network(weights []float32) Network {
	var n Network
	for _, m := range s.matrices(weights) {
		in := m.Rows - 1
		n.Layers = append(n.Layers, Layer{In: in, Out: m.Cols, W: slices.Clone(m.Data[:in*m.Cols]), B: slices.Clone(m.Row(in))})
	}
	return n
}

// flatten is the inverse of [shape.network].
func (n Network) flatten() (shape, []float32) {
	if len(n.Layers) == 0 {
		panic("mlp: a network needs a layer")
	}
	s := shape{n.Layers[0].In}
	var weights []float32
	for l, layer := range n.Layers {
		if layer.In != s[l] || min(layer.In, layer.Out) < 1 || len(layer.W) != layer.In*layer.Out || len(layer.B) != layer.Out {
			panic(fmt.Sprintf("mlp: the sizes of layer %d disagree", l+1))
		}
		s = append(s, layer.Out)
		weights = append(append(weights, layer.W...), layer.B...)
	}
	return s, weights
}

// appendShape writes the number of networks, the number of widths, and the widths.
func appendShape(b []byte, s shape, networks int) []byte {
	b = binary.LittleEndian.AppendUint32(b, uint32(networks))
	b = binary.LittleEndian.AppendUint32(b, uint32(len(s)))
	for _, width := range s {
		b = binary.LittleEndian.AppendUint32(b, uint32(width))
	}
	return b
}

// maxLayers is far more than can be trained. It bounds the bookkeeping that a
// few hostile bytes can ask for.
const maxLayers = 1024

// cutShape reads what appendShape wrote, and returns the weights that follow:
// exactly as many bytes as the shape needs.
func cutShape(b []byte) (s shape, weights []byte, err error) {
	if len(b) < 8 {
		return nil, nil, errors.New("it ends before its shape")
	}
	networks, widths := uint64(binary.LittleEndian.Uint32(b)), binary.LittleEndian.Uint32(b[4:])
	if widths < 2 || widths > maxLayers+1 {
		return nil, nil, fmt.Errorf("it has %d layers, outside 1 to %d", int64(widths)-1, maxLayers)
	}
	if b = b[8:]; len(b) < 4*int(widths) {
		return nil, nil, errors.New("it ends inside its shape")
	}
	weights = b[4*widths:]
	available, parameters := uint64(len(weights)/4), uint64(0)
	for l := range int(widths) {
		width := binary.LittleEndian.Uint32(b[4*l:])
		if width == 0 || width >= math.MaxInt32 {
			return nil, nil, fmt.Errorf("it has a layer of %d units", width)
		}
		if l > 0 {
			// Saturating keeps the sum from wrapping around.
			parameters = min(parameters+uint64(s[l-1]+1)*uint64(width), available+1)
		}
		s = append(s, int(width))
	}
	if networks == 0 || len(weights)%4 != 0 || available%parameters != 0 || available/parameters != networks {
		return nil, nil, fmt.Errorf("its %d bytes of weights do not fit its shape", len(weights))
	}
	return s, weights, nil
}
