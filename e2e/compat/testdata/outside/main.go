// Command outside uses gaggle's packages as another module could at the release.
// It stands for programs that cannot be changed, so never adapt it to today's API.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
	"github.com/gaggle/gaggle/model"
)

var (
	ctx     = context.Background()
	workers = ml.NewWorkers(1)
	files   dataset.Reader
)

func main() {
	readFiles()
	for _, path := range []string{"small", "table.csv"} {
		for _, kind := range []ml.Kind{ml.Classic, ml.MLP} {
			set := must(files.Load(ctx, dataset.Source{Path: path, Model: kind, Holdout: 0.25, Seed: 3, Shards: 2}))
			fmt.Println(path, kind, len(set.Shards), set.Features, set.Classes, set.Schema.Labels, set.Schema.Check())
			trainByHand(set, kind)
			train(coordinator.Job{Data: set}, path, kind)
			train(coordinator.Job{}, path, kind)
		}
	}
	predict()
	makeBlocks()
	fmt.Println("done")
}

func readFiles() {
	check(os.WriteFile("nodes.txt", []byte("127.0.0.1,9091,0.5,python\n"), 0o644))
	var nodes []dataset.Node = must(files.Nodes("nodes.txt"))
	fmt.Println(nodes[0].Address(), nodes[0].Load, nodes[0].Python, nodes[0].Line)
	fmt.Println(must(files.Header(ctx, "table.csv")), len(must(files.ListShards(dataset.Source{Path: "small"}))))
	var shard *classic.Shard = must(files.Shard(ctx, "small/train_letters1.txt"))
	fmt.Println(shard.Kind(), shard.Rows(), shard.Features())
	_, err := files.Load(ctx, dataset.Source{Path: "absent.csv"})
	fmt.Println(errors.Is(err, os.ErrNotExist))
}

// trainByHand is the loop that package ml describes, with each task and delta passed as bytes.
func trainByHand(set *dataset.Set, kind ml.Kind) {
	var learner ml.Learner = classic.NewLearner(classic.InitialWeights(set.Features, 5, set.Classes), 0.001, 2)
	decode := func(b []byte) (ml.Task, error) { return classic.DecodeTask(b) }
	if kind == ml.MLP {
		recipe := mlp.Recipe{Hidden: []int{8}, Rounds: 3, Seed: 1}.WithDefaults(set.Features, set.Classes, []int{set.Shards[0].Block.Rows()})
		learner = mlp.NewLearner(recipe, set.Features, set.Classes)
		decode = func(b []byte) (ml.Task, error) { return mlp.DecodeTask(b) }
	}
	for round := range 3 {
		task := must(decode(must(learner.Task(ml.Position{Round: round, Step: round, Steps: 3}).AppendBinary(nil))))
		var parts []dataset.Part = set.Shards
		for i, part := range parts {
			delta, received := task.NewDelta(), task.NewDelta()
			check(task.Run(ctx, workers, part.Block, i, delta))
			check(received.UnmarshalBinary(must(delta.AppendBinary(nil))))
			learner.Add(received, part.Block.Rows())
		}
		fmt.Println(task.Kind(), learner.EndRound(), must(learner.ErrorRate(ctx, workers, set.Validation.Block)))
	}
	fmt.Println(digest(must(learner.MarshalBinary())), save(must(model.New(set.Schema, learner))))
}

// train sets the job's parameters without naming their type, which was internal.
func train(job coordinator.Job, path string, kind ml.Kind) {
	c := coordinator.New(coordinator.Config{Workers: workers})
	defer c.Close()
	rounds := 3
	job.Local, job.Params.Data, job.Params.Model, job.Params.Rounds, job.Params.Hidden = true, path, kind, &rounds, []int{6}
	check(job.Params.Set("epochs", "2"))
	if kind == ml.MLP {
		// The release's defaults for these two gave wrong probabilities on tables of few classes.
		check(job.Params.Set("smoothing", "0.08"))
		check(job.Params.Set("weight_decay", "0.01"))
	}
	job.Progress = func(p coordinator.Progress) { fmt.Print(p.Round, "/", p.Rounds, " ") }
	result := must(c.Train(ctx, job))
	fmt.Println(result.Errors, result.ValidationError(), result.Params.Model, *result.Params.Eta, save(must(result.Model())))
	switch learner := result.Learner.(type) {
	case *classic.Learner:
		fmt.Println("classic", learner.Weights().V[0])
	case *mlp.Learner:
		fmt.Println("mlp", learner.Networks()[0].Layers[0].W[0])
	}

	if kind == ml.Classic {
		check(job.Params.Set("eta", "1000"))
		check(job.Params.Set("epochs", "50"))
		job.Progress = nil
		_, err := c.Train(ctx, job)
		fmt.Println("diverged:", errors.Is(err, coordinator.ErrDiverged))
	}
}

func predict() {
	m := must(model.Load("model.npz"))
	fmt.Println(m.Columns(), m.Labels())
	p := must(m.Predict(map[string]string{"age": "31", "spend": "2.5", "plan": "gold"}))
	fmt.Println(p.Label, p.Confidence, p.Probabilities, must(m.PredictRow("31", "2.5", "gold")).Label)

	const rows = "plan,age,spend,churned\nbasic,60,9.25,yes\ngold,20,1.5,no\n"
	must(m.PredictTable(strings.NewReader(rows), "rows", func(row model.Row) error {
		fmt.Println(row.Label, row.Confidence, row.Actual, row.Labelled)
		return nil
	}))

	var schema *dataset.Schema = must(files.Load(ctx, dataset.Source{Path: "table.csv", Model: ml.MLP, Holdout: dataset.DefaultHoldout})).Schema
	var first dataset.Column = schema.Columns[0]
	fmt.Println(first.Name, first.Mean, first.Scale, schema.Label, schema.Features())
	var scanner *dataset.Scanner = must(schema.Scan(strings.NewReader(rows), "rows"))
	for scanner.Next() {
		label, class, present := scanner.Label()
		fmt.Println(scanner.Features(), label, class, present)
	}
	check(scanner.Err())
}

func makeBlocks() {
	builder := classic.NewShardBuilder(2)
	builder.Append([]float64{1, 2.5}, 1)
	b := written(builder.Shard())
	row := make([]float64, 2)
	fmt.Println(digest(b), must(classic.ReadShard(bytes.NewReader(b), int64(len(b)))).Row(0, row), row)

	var examples *mlp.Examples = mlp.NewExamples(2, []float32{1, 2.5}, []int32{1})
	b = written(examples)
	x, label := must(mlp.ReadExamples(bytes.NewReader(b), int64(len(b)))).Row(0)
	fmt.Println(digest(b), x, label)
}

func save(m *model.Model) string {
	check(m.Save("model.npz"))
	return digest(must(os.ReadFile("model.npz")))
}

func written(block io.WriterTo) []byte {
	var b bytes.Buffer
	must(block.WriteTo(&b))
	return b.Bytes()
}

func digest(b []byte) string { return fmt.Sprintf("%x", sha256.Sum256(b)) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
