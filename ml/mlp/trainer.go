package mlp

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/gaggle/gaggle/ml/internal/kernel/f32"
)

// A trainer is the memory in which one network takes gradient steps.
type trainer struct {
	*pass
	features int
	// layers are the weights, with rows padded by zeros that stay zero.
	layers []f32.Matrix
	// frozen holds the weights at the start of a batch that needs several passes.
	frozen []f32.Matrix
	// slopes[l] is the gradient of each example's loss by the output of layer l.
	slopes []f32.Matrix
	// steps is one of the slopes, transposed and scaled by the learning rate.
	steps f32.Matrix
	// One number for each example.
	scale, layerScale, inputSquares, slopeSquares []float32
	targets                                       []float64
	order                                         []int32
	// noise is a fixed run of random numbers. Each example takes its noise from
	// a random place in it, which costs one draw where fresh noise costs one a feature.
	noise []float32
	// adam, if there is one, takes the place of plain gradient steps.
	adam *adam
}

const noisePlaces = 1 << 13

// idleTrainers lets a warm task allocate nothing. A node decodes each task
// afresh, so the memory cannot hang on the task. No result depends on what a
// trainer held before.
var idleTrainers sync.Pool

func borrowTrainer(s shape, batch int) *trainer {
	capacity := min(f32.Pad(batch), passCapacity(s))
	if t, ok := idleTrainers.Get().(*trainer); ok && t.capacity() == capacity && slices.Equal(t.shape, s) {
		return t
	}
	t := newTrainer(s, s.features(), capacity)
	t.layers = paddedLayers(s)
	random := newStream(0, forNoise, 0, 0, 0)
	t.noise = make([]float32, noisePlaces+s.features())
	for i := range t.noise {
		t.noise[i] = random.bell()
	}
	return t
}

// newTrainer has no weights yet, and adds no noise.
func newTrainer(s shape, features, capacity int) *trainer {
	t := &trainer{
		pass:         newPass(s, features, capacity),
		features:     features,
		targets:      make([]float64, capacity),
		steps:        newMatrix(capacity, slices.Max(s[1:])),
		scale:        make([]float32, capacity),
		layerScale:   make([]float32, capacity),
		inputSquares: make([]float32, capacity),
		slopeSquares: make([]float32, capacity),
	}
	for _, width := range s[1:] {
		t.slopes = append(t.slopes, newMatrix(f32.Pad(width), capacity))
	}
	return t
}

func (t *trainer) giveBack() { idleTrainers.Put(t) }

func paddedLayers(s shape) []f32.Matrix {
	layers := make([]f32.Matrix, s.layers())
	for l := range layers {
		layers[l] = newMatrix(s[l]+1, s[l+1])
	}
	return layers
}

func (t *trainer) load(weights []float32) {
	for l, layer := range t.layers {
		out := t.shape[l+1]
		for i := range layer.Rows {
			row := layer.Row(i)
			copy(row, weights[:out])
			clear(row[out:])
			weights = weights[out:]
		}
	}
}

func (t *trainer) changeSince(start, change []float32) {
	for l, layer := range t.layers {
		out := t.shape[l+1]
		for i := range layer.Rows {
			f32.Blend(change[:out], 1, layer.Row(i), -1, start)
			start, change = start[out:], change[out:]
		}
	}
}

// train runs the epochs of one task.
func (t *trainer) train(ctx context.Context, thread *thread, s settings, loss loss, data Rows, random *stream) error {
	rows, products := data.Count, 3*t.shape.parameters()
	full := min(int(s.Batch), rows)
	t.order = slices.Grow(t.order[:0], rows)[:rows]
	for epoch := range s.Epochs {
		random.permute(t.order)
		for first := 0; first < rows; first += full {
			batch := t.order[first:min(first+full, rows)]
			done := (float32(epoch) + (float32(first)+float32(float32(len(batch))/2))/float32(rows)) / float32(s.Epochs)
			etaShare, noiseShare := schedule(s.From + float32(done*(s.To-s.From)))
			// A short last batch takes a short step, so every row counts the same.
			rate := s.Eta * etaShare / float32(full)
			keep := max(0, 1-float32(rate*float32(len(batch))*s.WeightDecay))

			at := t.weightsFor(batch)
			for part := range slices.Chunk(batch, t.capacity()) {
				t.gather(data, part, s.Noise*noiseShare, random)
				t.findSlopes(at, loss, len(part), s.Smoothing)
				if t.adam != nil {
					t.addGradient(len(part))
				} else {
					t.limitSteps(len(part), rate)
					t.descend(len(part), keep)
					keep = 1
				}
				if err := thread.spend(ctx, products*len(part)); err != nil {
					return err
				}
			}
			if t.adam != nil {
				t.stepAdam(rate*float32(len(batch)), keep)
			}
		}
	}
	return nil
}

// weightsFor returns the weights at which the whole batch's gradient is taken.
func (t *trainer) weightsFor(batch []int32) []f32.Matrix {
	if len(batch) <= t.capacity() || t.adam != nil {
		return t.layers
	}
	if t.frozen == nil {
		t.frozen = paddedLayers(t.shape)
	}
	for l, layer := range t.layers {
		copy(t.frozen[l].Data, layer.Data)
	}
	return t.frozen
}

// gather makes some rows the input, with noise added.
func (t *trainer) gather(data Rows, rows []int32, noise float32, random *stream) {
	for i, row := range rows {
		features := t.input.Row(i)[:t.features]
		t.targets[i] = data.Read(int(row), features)
		if t.noise != nil {
			f32.Blend(features, 1, features, noise, t.noise[random.below(noisePlaces):])
		}
	}
}

// findSlopes takes the input forward, and the gradient of its loss back.
func (t *trainer) findSlopes(layers []f32.Matrix, loss loss, n int, smoothing float32) {
	s, last := t.shape, t.shape.layers()-1
	scores := t.forward(layers, n)
	loss.slopes(t.slopes[last], scores, t.targets[:n], smoothing)
	for l := last; l > 0; l-- {
		f32.ProductGated(t.slopes[l-1].Corner(s[l], scores.Cols), layers[l].Plain(), t.slopes[l].Corner(s[l+1], scores.Cols), t.units[l].Data)
	}
}

// limitSteps sets each example's scale: minus the rate, and less for one whose
// gradient is too long. An example's gradient in a layer is the outer product
// of the input and the slope, so its length is known without forming it.
func (t *trainer) limitSteps(n int, rate float32) {
	s, cols := t.shape, f32.Pad(n)
	squares := t.scale[:n]
	clear(t.scale)
	for l := range s.layers() {
		f32.ColumnSquares(t.inputSquares, t.units[l].Corner(s[l]+1, cols))
		f32.ColumnSquares(t.slopeSquares, t.slopes[l].Corner(s[l+1], cols))
		share := s.layerRate(l)
		for i := range squares {
			squares[i] += float32(share * t.inputSquares[i] * t.slopeSquares[i])
		}
	}
	for i, square := range squares {
		t.scale[i] = -rate
		if square > maxGradient*maxGradient {
			t.scale[i] *= maxGradient / float32(math.Sqrt(float64(square)))
		}
	}
}

// descend shrinks the weights by keep and adds the scaled gradients of n examples.
func (t *trainer) descend(n int, keep float32) {
	for l, layer := range t.layers {
		f32.Blend(t.layerScale, t.shape.layerRate(l), t.scale, 0, t.scale)
		f32.Transpose(t.steps, t.slopes[l].Corner(layer.Cols, f32.Pad(n)), t.layerScale)
		f32.AddProduct(layer, t.units[l].Plain(), t.steps.Corner(n, layer.Cols), keep)
	}
}
