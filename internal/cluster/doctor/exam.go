package doctor

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
)

const (
	// eta makes the delta about as large as the weights, so that a node loses no
	// digits when it subtracts the weights that it started from.
	eta = 1.0 / 16
	// rounding is the error allowed in a sum, as a share of the size of its terms.
	// Another order of summation gives about 1e-16, one changed cell 0.01 of its own term.
	rounding = 1e-12
	// maxClasses keeps a stray large label from making the model huge.
	maxClasses = 1024
)

// An exam is one epoch on each shard, with this machine's results.
type exam struct {
	task      *remote.Task
	questions []*question
	// synthetic is set if the one shard is not the user's, but a temporary file.
	synthetic bool
}

// A question is one shard with its right answer.
type question struct {
	part    dataset.Shard
	weights *classic.Weights
	want    []float64
	// mass is the sum of the absolute values in each column, the ones first.
	mass []float64
}

func newExam(ctx context.Context, dir string) (*exam, error) {
	var set *dataset.Set
	var err error
	if dir == "" {
		set, err = writeSample()
	} else {
		set, err = loadShards(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	e := &exam{synthetic: dir == ""}
	for _, part := range set.Shards {
		e.questions = append(e.questions, &question{part: part})
	}
	if err := e.solve(ctx, set.Features, set.Classes); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

// loadShards needs no validation file, because no node reads one: a shard stands in for it.
func loadShards(ctx context.Context, dir string) (*dataset.Set, error) {
	var files dataset.Reader
	source := dataset.Source{Path: dir, Model: ml.Classic}
	shards, err := files.ListShards(source)
	if err != nil {
		return nil, err
	}
	if len(shards) > 0 {
		source.Validate = dir + "/" + shards[0].Name()
	}
	return files.Load(ctx, source)
}

// shards counts the user's shards.
func (e *exam) shards() int {
	if e.synthetic {
		return 0
	}
	return len(e.questions)
}

func (e *exam) close() {
	if e.synthetic {
		_ = os.Remove(e.questions[0].part.Path) // It is in the temporary folder.
	}
}

func (e *exam) solve(ctx context.Context, features, classes int) error {
	largest := make([]float64, features)
	for _, q := range e.questions {
		shard, ok := q.part.Block.(*classic.Block)
		if !ok {
			return fmt.Errorf("%s cannot be read on this machine, so there is nothing to compare the nodes with", q.part.Path)
		}
		q.mass = measure(shard, largest)
	}
	task := &classic.Task{Weights: sensitiveWeights(largest, min(max(classes, 2), maxClasses)), Eta: eta, Epochs: 1}
	e.task = remote.NewTask(family.NewDeltaTask(task))

	workers := ml.NewWorkers(0)
	var group errgroup.Group
	group.SetLimit(workers.Threads())
	for _, q := range e.questions {
		group.Go(func() error {
			var delta ml.Delta
			if err := task.Run(ctx, workers, q.part.Block, 0, &delta); err != nil {
				return err
			}
			if !delta.Finite() {
				return fmt.Errorf("%s holds numbers too large to train on", q.part.Path)
			}
			q.weights, q.want = &task.Weights, delta.F64
			return nil
		})
	}
	return group.Wait()
}

// measure returns a shard's mass, and raises largest to each column's largest absolute value.
func measure(shard *classic.Block, largest []float64) (mass []float64) {
	mass = make([]float64, len(largest)+1)
	mass[0] = float64(shard.Rows())
	row := make([]float64, len(largest))
	for i := range shard.Rows() {
		shard.Row(i, row)
		for j, x := range row {
			mass[j+1] += math.Abs(x)
			largest[j] = max(largest[j], math.Abs(x))
		}
	}
	return mass
}

// sensitiveWeights returns weights under which every cell and every label moves the delta.
//
// They are scaled to the columns, so no row is predicted with certainty, which
// would zero its gradient. Hidden units come in opposite pairs, so the mask lets
// half of them through for every row. And h differs from d, so the wrong order
// of V and W cannot succeed.
func sensitiveWeights(largest []float64, classes int) classic.Weights {
	features, hidden := len(largest), 20
	if hidden == features {
		hidden += 2
	}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(scale float64) float64 {
		return math.Copysign(0.5+random.Float64()/2, random.Float64()-0.5) * scale
	}

	w := classic.Weights{Features: features, Hidden: hidden, Classes: classes}
	for range (hidden + 1) * classes {
		w.V = append(w.V, draw(1/math.Sqrt(float64(hidden))))
	}
	for _, size := range append([]float64{1}, largest...) {
		for range hidden / 2 {
			weight := draw(1 / max(size, 1) / math.Sqrt(float64(features+1)))
			w.W = append(w.W, weight, -weight)
		}
	}
	return w
}

// compare says what is wrong with a node's delta, or "" if it is right.
func (q *question) compare(got []float64) (flaw string) {
	for i, want := range q.want {
		// A number of dV sums a term near 1 for each row; one of dW, a term near the row's cell.
		mass := q.mass[0]
		if inW := i - len(q.weights.V); inW >= 0 {
			mass = q.mass[inW/q.weights.Hidden]
		}
		if math.IsNaN(got[i]) || math.IsInf(got[i], 0) {
			return fmt.Sprintf("its delta holds %v where this machine's is finite, so its arithmetic is at fault", got[i])
		}
		if math.Abs(got[i]-want) > rounding*(1+eta*mass) {
			return fmt.Sprintf("its delta differs from this machine's: it has other data in %s, or other arithmetic", q.part.Path)
		}
	}
	return ""
}
