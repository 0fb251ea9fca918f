package mlp

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gaggle/gaggle/ml"
)

// A Task is one round's training of every network of an ensemble.
type Task struct {
	settings settings
	loss     loss
	shape    shape
	weights  []float32
}

// settings is written to the binary form as it stands.
type settings struct {
	Seed, Round   uint64
	Epochs, Batch uint32
	// The task covers this part of the schedule, which runs from 0 to 1.
	From, To                           float32
	Eta, Smoothing, WeightDecay, Noise float32
}

func (s settings) check() error {
	if s.Epochs == 0 || s.Batch == 0 || s.Epochs > math.MaxInt32 || s.Batch > math.MaxInt32 {
		return fmt.Errorf("it asks for %d epochs in batches of %d", s.Epochs, s.Batch)
	}
	rates := []float32{s.From, s.To, s.Eta, s.Smoothing, s.WeightDecay, s.Noise}
	if !allFinite(rates) || slices.Min(rates) < 0 || max(s.From, s.To, s.Smoothing) > 1 {
		return errors.New("one of its rates is out of range")
	}
	return nil
}

// Kind is [ml.MLP].
func (t *Task) Kind() ml.Kind { return ml.MLP }

// Parameters counts the weights and biases of all the networks.
func (t *Task) Parameters() int { return len(t.weights) }

// NewDelta returns zeros of the shape that Run produces.
func (t *Task) NewDelta() *ml.Delta { return &ml.Delta{F32: make([]float32, len(t.weights))} }

// Run trains each network on data, on as many threads as are free, and leaves
// the change to the weights in delta.
func (t *Task) Run(ctx context.Context, workers *ml.Workers, data ml.Block, shard int, delta *ml.Delta) error {
	block, err := blockFor(t.shape, t.loss, data)
	if err != nil {
		return err
	}
	if block.Rows() == 0 {
		return errors.New("the shard has no rows")
	}
	for i, label := range block.labels {
		if label < 0 || int(label) >= t.shape.classes() {
			return fmt.Errorf("the label of row %d is not one of the model's %d classes", i+1, t.shape.classes())
		}
	}
	delta.F64 = delta.F64[:0]
	delta.F32 = slices.Grow(delta.F32[:0], len(t.weights))[:len(t.weights)]

	size := t.shape.parameters()
	return forEach(ctx, workers, len(t.weights)/size, func(thread *thread, network int) error {
		trainer := borrowTrainer(t.shape, min(int(t.settings.Batch), block.Rows()))
		defer trainer.giveBack()
		start := t.weights[network*size:][:size]
		trainer.load(start)
		random := newStream(t.settings.Seed, forTraining, t.settings.Round, uint64(shard), uint64(network))
		if err := trainer.train(ctx, thread, t.settings, t.loss, block.rows(), &random); err != nil {
			return err
		}
		trainer.changeSince(start, delta.F32[network*size:][:size])
		return nil
	})
}

// AppendBinary appends the form that [DecodeTask] reads: a version, the
// settings, the shape and the weights.
func (t *Task) AppendBinary(b []byte) ([]byte, error) {
	b, err := binary.Append(append(b, t.loss.version()), binary.LittleEndian, t.settings)
	if err != nil {
		return nil, err
	}
	return appendWords(appendShape(b, t.shape, len(t.weights)/t.shape.parameters()), t.weights), nil
}

// DecodeTask reads what [Task.AppendBinary] wrote. It trusts nothing in b, and does not keep it.
func DecodeTask(b []byte) (*Task, error) {
	t, err := decodeTask(b)
	if err != nil {
		return nil, fmt.Errorf("the mlp task cannot be read: %w", err)
	}
	return t, nil
}

func decodeTask(b []byte) (*Task, error) {
	if len(b) == 0 {
		return nil, errors.New("it is empty")
	}
	loss, ok := lossOf(uint32(b[0]))
	if !ok {
		return nil, fmt.Errorf("it has version %d, and this gaggle reads versions 1 and 2", b[0])
	}
	t := &Task{loss: loss}
	n, err := binary.Decode(b[1:], binary.LittleEndian, &t.settings)
	if err != nil {
		return nil, errors.New("it ends inside its settings")
	}
	if err := t.settings.check(); err != nil {
		return nil, err
	}
	if t.shape, b, err = cutShape(b[1+n:]); err != nil {
		return nil, err
	}
	if loss == squaredError && t.shape.classes() != 1 {
		return nil, fmt.Errorf("it is a regression with %d outputs", t.shape.classes())
	}
	var finite bool
	if t.weights, finite = decodeFloats(b); !finite {
		return nil, errors.New("it holds a weight that is not finite")
	}
	return t, nil
}
