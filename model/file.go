package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/base/jsonobject"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/npz"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// A file has the first format unless its target, a column or its family needs the second.
const (
	firstFormat  = 1
	latestFormat = 2
)

// Format is the version of the file that [Model.Write] writes.
func (m *Model) Format() int {
	if f, err := families.Named(m.weights.Kind()); err == nil && f.FirstFormat && m.schema.Version <= table.SchemaVersion {
		return firstFormat
	}
	return latestFormat
}

// The array "manifest" is JSON, as bytes, so that NumPy needs no pickle to read it. The family's own
// keys stand between these two parts.
type (
	manifestHead struct {
		Model ml.Kind `json:"model"`
	}
	manifestTail struct {
		// Schema has the column names, the preprocessing and the labels.
		Schema *dataset.Schema `json:"schema"`
		// Training is left out of the first format, whose bytes are the first release's.
		Training *predict.Training `json:"training,omitzero"`
	}
)

// Save writes the model to path. A crash leaves either the old file or the new one.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes the model as an .npz archive. The same model gives the same bytes.
func (m *Model) Write(w io.Writer) error {
	tail := manifestTail{Schema: m.schema}
	if m.Format() > firstFormat {
		tail.Training = m.training
	}
	text, err := jsonobject.Merge(manifestHead{m.weights.Kind()}, m.weights.Manifest(), tail)
	if err != nil {
		return err
	}
	archive := npz.NewWriter(w)
	npz.Put(archive, "version", int64(m.Format()))
	npz.Put(archive, "manifest", text)
	m.weights.Store(archive)
	return archive.Close()
}

// Load reads a model that any release of gaggle up to this one has saved.
func Load(path string) (*Model, error) {
	file, err := confine.Files{MaxFileBytes: npz.MaxBytes}.Open(path)
	if err != nil {
		return nil, fmt.Errorf("opening the model: %w", err)
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, fmt.Errorf("reading the model: %w", err)
	}
	m, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s as a model: %w", path, err)
	}
	return m, nil
}

func parse(file []byte) (*Model, error) {
	archive, err := npz.NewReader(file)
	if err != nil {
		return nil, err
	}
	text, err := readManifest(archive)
	if err != nil {
		return nil, err
	}
	var manifest struct {
		manifestHead
		manifestTail
	}
	if err := json.Unmarshal(text, &manifest); err != nil {
		return nil, fmt.Errorf("its manifest is damaged: %w", err)
	}
	if manifest.Schema == nil {
		return nil, errors.New("its manifest has no schema")
	}
	if err := manifest.Schema.Check(); err != nil {
		return nil, err
	}
	f, err := families.Named(manifest.Model)
	if err != nil {
		return nil, fmt.Errorf("its kind, %.40q, is unknown", manifest.Model)
	}
	weights, err := f.LoadWeights(archive, text, manifest.Schema)
	if outputs := manifest.Schema.Outputs(); err == nil && weights.Outputs() != outputs {
		err = fmt.Errorf("it has %d outputs for %d labels", weights.Outputs(), outputs)
	}
	return &Model{manifest.Schema, weights, manifest.Training}, err
}

func readManifest(archive *npz.Reader) ([]byte, error) {
	version, _, err := npz.Get[int64](archive, "version")
	switch {
	case err != nil:
		return nil, err
	case len(version) != 1 || version[0] < 1:
		return nil, errors.New("it has no valid version")
	case version[0] > latestFormat:
		return nil, fmt.Errorf("it has format %d, from a later release; upgrade gaggle", version[0])
	}
	text, _, err := npz.Get[byte](archive, "manifest")
	return text, err
}
