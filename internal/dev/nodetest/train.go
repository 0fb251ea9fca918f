package nodetest

import (
	"errors"
	"math"
	"path/filepath"
	"slices"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/gen-go/compute_node"
	"github.com/gaggle/gaggle/gen-go/coordinator_node"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

// train computes the real delta and corrupts it as asked. An error stands for an exception.
func (f *Fake) train(args *compute_node.ComputeTrainArgs, behaviour Behaviour) (*coordinator_node.Weights, error) {
	switch behaviour {
	case Exception:
		return nil, errors.New("scripted")
	case MissingResult:
		return nil, nil
	}
	path := args.FileName
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.config.Dir, path)
	}
	shard, err := dataset.Reader{}.Shard(f.stopped, path)
	if err != nil || behaviour == Unsuccessful {
		return &coordinator_node.Weights{V: args.W.V, W: args.W.W}, nil
	}

	v, w := f.ordered(args.W.V, args.W.W)
	if len(w) != shard.Features()+1 || len(v) != len(w[0])+1 {
		return nil, errors.New("the shapes do not fit")
	}
	weights := classic.Weights{Features: len(w) - 1, Hidden: len(w[0]), Classes: len(v[0]), V: slices.Concat(v...), W: slices.Concat(w...)}
	task := &classic.Task{Weights: weights, Eta: args.Eta, Epochs: int(args.Epochs)}
	var delta ml.Delta
	if err := task.Run(f.stopped, f.workers, shard, 0, &delta); err != nil {
		return nil, err
	}
	dV := slices.Collect(slices.Chunk(delta.F64[:len(weights.V)], weights.Classes))
	dW := slices.Collect(slices.Chunk(delta.F64[len(weights.V):], weights.Hidden))

	switch behaviour {
	case WrongShape:
		dV = dV[1:]
	case Ragged:
		dW[0], dW[1] = dW[0][1:], append(dW[1], dW[0][0])
	case NaN:
		dV[0][0] = math.NaN()
	case Inf:
		dW[0][0] = math.Inf(1)
	case Zeros:
		clear(delta.F64)
	case Huge:
		for i := range delta.F64 {
			delta.F64[i] = 1e200
		}
	case WrongNumbers:
		for i := range delta.F64 {
			delta.F64[i] *= 1 + 1e-6
		}
	}
	first, second := f.ordered(dV, dW)
	return &coordinator_node.Weights{V: first, W: second, Success: true}, nil
}

// ordered converts between the fields' order and V then W, in either direction.
func (f *Fake) ordered(a, b [][]float64) (first, second [][]float64) {
	if f.config.Swapped {
		return b, a
	}
	return a, b
}
