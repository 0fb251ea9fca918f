package work

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"github.com/gaggle/gaggle/internal/base/jsonobject"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// EncodeModel returns the form that DecodeModel reads: a model's arrays, as in its file.
func EncodeModel(m predict.Model) ([]byte, error) {
	manifest, err := jsonobject.Merge(modelHead{m.Weights.Kind(), m.Schema}, m.Weights.Manifest())
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	archive := npz.NewWriter(&encoded)
	npz.Put(archive, "manifest", manifest)
	m.Weights.Store(archive)
	err = archive.Close()
	return encoded.Bytes(), err
}

type modelHead struct {
	Model  ml.Kind       `json:"model"`
	Schema *table.Schema `json:"schema"`
}

// DecodeModel reads a model that may come from anyone.
func DecodeModel(b []byte) (m predict.Model, err error) {
	archive, err := npz.NewReader(b)
	if err != nil {
		return m, err
	}
	manifest, _, err := npz.Get[byte](archive, "manifest")
	if err != nil {
		return m, err
	}
	var head modelHead
	if json.Unmarshal(manifest, &head) != nil || head.Schema == nil {
		return m, errors.New("the model's manifest is damaged")
	}
	f, err := families.Named(head.Model)
	if err = cmp.Or(err, head.Schema.Check()); err != nil {
		return m, err
	}
	weights, err := f.LoadWeights(archive, manifest, head.Schema)
	if err == nil && weights.Outputs() != head.Schema.Outputs() {
		err = errors.New("the model's outputs do not fit its labels")
	}
	return predict.Model{Schema: head.Schema, Weights: weights}, err
}
