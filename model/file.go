package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/ml"
)

const formatVersion = 1

// manifest is the array "manifest": JSON, as bytes, so that NumPy needs no pickle to read it.
type manifest struct {
	Model ml.Kind `json:"model"`
	// Networks of so many Layers make an mlp model.
	Networks int `json:"networks,omitzero"`
	Layers   int `json:"layers,omitzero"`
	// Schema has the column names, the preprocessing and the labels.
	Schema *dataset.Schema `json:"schema"`
}

// Save writes the model to path. A crash leaves either the old file or the new one.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes the model as an .npz archive. The same model gives the same bytes.
func (m *Model) Write(w io.Writer) error {
	described := manifest{Model: m.weights.kind(), Schema: m.schema}
	if ensemble, ok := m.weights.(*mlpWeights); ok {
		described.Networks, described.Layers = len(ensemble.networks), len(ensemble.networks[0].Layers)
	}
	text, err := json.Marshal(described)
	if err != nil {
		return err
	}
	archive := newArchiveWriter(w)
	put(archive, "version", int64(formatVersion))
	put(archive, "manifest", text)
	m.weights.store(archive)
	return archive.close()
}

// Load reads a model that any release of gaggle up to this one has saved.
func Load(path string) (*Model, error) {
	file, err := dataset.Reader{MaxFileBytes: maxArchiveBytes}.Open(path)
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
	archive, err := newArchiveReader(file)
	if err != nil {
		return nil, err
	}
	described, err := readManifest(archive)
	if err != nil {
		return nil, err
	}
	m := &Model{schema: described.Schema}
	features, classes := m.schema.Features(), len(m.schema.Labels)
	switch described.Model {
	case ml.Classic:
		m.weights, err = loadClassic(archive, features, classes)
	case ml.MLP:
		m.weights, err = loadMLP(archive, described, features, classes)
	default:
		err = fmt.Errorf("its kind, %.40q, is unknown", described.Model)
	}
	return m, err
}

func readManifest(archive *archiveReader) (described manifest, err error) {
	version, _, err := get[int64](archive, "version")
	switch {
	case err != nil:
		return described, err
	case len(version) != 1 || version[0] < 1:
		return described, errors.New("it has no valid version")
	case version[0] > formatVersion:
		return described, fmt.Errorf("it has format %d, from a later release; upgrade gaggle", version[0])
	}
	text, _, err := get[byte](archive, "manifest")
	if err != nil {
		return described, err
	}
	if err := json.Unmarshal(text, &described); err != nil {
		return described, fmt.Errorf("its manifest is damaged: %w", err)
	}
	if described.Schema == nil {
		return described, errors.New("its manifest has no schema")
	}
	return described, described.Schema.Check()
}

func checkOutputs(outputs, labels int) error {
	if outputs != labels {
		return fmt.Errorf("it has %d outputs for %d labels", outputs, labels)
	}
	return nil
}
