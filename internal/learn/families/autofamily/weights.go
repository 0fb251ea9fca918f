package autofamily

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families/treesfamily"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/mlp"
)

// weights have no networks before the first round.
type weights struct {
	trees     treesfamily.Weights
	layout    *layout
	networks  [][]float32
	predictor *mlp.Predictor
	blend     blend
}

func newWeights(trees treesfamily.Weights, l *layout, networks [][]float32, b blend) *weights {
	w := &weights{trees: trees, networks: networks, blend: b}
	if len(networks) > 0 {
		w.layout, w.predictor = l, l.Predictor(networks...)
	}
	return w
}

func (*weights) Kind() ml.Kind { return Kind }

func (w *weights) Outputs() int { return w.trees.Outputs() }

func (w *weights) Predict(features []float64, rows int, out []float64) {
	out = out[:rows*w.Outputs()]
	if w.trees.Predict(features, rows, out); w.layout == nil {
		return
	}
	features = features[:rows*len(w.layout.Columns)]
	byNetworks := make([]float32, len(out))
	w.predictor.Values(w.layout.scale(make([]float32, 0, len(features)), features), rows, byNetworks)
	w.blend.predict(out, byNetworks, &w.trees.Frame)
}

// manifest is described in docs/auto.md.
type manifest struct {
	Trees struct {
		treesfamily.Manifest
		part
	} `json:"trees"`
	Networks struct {
		Members int `json:"members"`
		part
		Layout *layout `json:"layout,omitzero"`
	} `json:"networks"`
}

const networksArray = "networks_weights"

func (w *weights) Manifest() any {
	var m manifest
	m.Trees.Manifest, m.Trees.part = w.trees.Manifest().(treesfamily.Manifest), w.blend[ofTrees]
	m.Networks.Members, m.Networks.part, m.Networks.Layout = len(w.networks), w.blend[ofNetworks], w.layout
	return m
}

func (w *weights) Store(archive *npz.Writer) {
	if w.trees.Store(archive); w.layout != nil {
		npz.Put(archive, networksArray, slices.Concat(w.networks...))
	}
}

func loadWeights(archive *npz.Reader, text []byte, schema *table.Schema) (family.Weights, error) {
	var m manifest
	if json.Unmarshal(text, &m) != nil {
		return nil, errors.New("its manifest is damaged")
	}
	b, found := blend{m.Trees.part, m.Networks.part}, m.Networks.Layout
	if err := b.check(); err != nil {
		return nil, err
	}
	trees, err := treesfamily.LoadWeights(archive, m.Trees.Manifest, schema)
	switch {
	case err != nil:
		return nil, err
	case found == nil && m.Networks.Members == 0:
		return newWeights(trees, nil, nil, b), nil
	case found == nil:
		return nil, errors.New("its networks have no layout")
	}
	if err := found.fits(len(trees.Columns), trees.Classes); err != nil {
		return nil, err
	}
	numbers, _, err := npz.Get[float32](archive, networksArray)
	if err != nil {
		return nil, err
	}
	if !(&ml.Delta{F32: numbers}).Finite() {
		return nil, errors.New("its networks hold NaN or infinity")
	}
	networks, err := divide(numbers, m.Networks.Members, found.Weights())
	if err != nil {
		return nil, err
	}
	return newWeights(trees, found, networks, b), nil
}
