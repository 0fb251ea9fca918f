package checkpoint

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/cluster/work"
)

// A file of copies, KEY-HASH.rows, is a header on one line of JSON and then the blocks that
// it lists. The name has the header's hash, and the header has those of the blocks.
const (
	copySuffix  = ".rows"
	copyVersion = 1
)

// A copyFile holds shards that joined a job together.
type copyFile struct {
	Version int `json:"version"`
	// Schema is set for a job's first shards, which the validation rows then follow in Blocks.
	Schema *dataset.Schema `json:"schema,omitzero"`
	Blocks []copiedBlock   `json:"blocks"`

	path       string
	headerSize int64
}

type copiedBlock struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	NotPlain string `json:"not_plain,omitzero"`
	Hash     string `json:"hash"`
	Size     int64  `json:"size"`
}

func describeBlock(shard dataset.Shard) copiedBlock {
	hash, size := work.Digest(shard.Block)
	return copiedBlock{Name: shard.Name, Path: shard.Path, NotPlain: shard.NotPlain, Hash: hash.String(), Size: size}
}

func copyName(key string, header []byte) string {
	hash := sha256.Sum256(header)
	return fmt.Sprintf("%s-%x%s", key, hash[:8], copySuffix)
}

// shards leaves out the validation rows.
func (f *copyFile) shards() []copiedBlock {
	if f.Schema != nil {
		return f.Blocks[:len(f.Blocks)-1]
	}
	return f.Blocks
}

// header gives the file its path too.
func (f *copyFile) header(dir, key string) ([]byte, error) {
	header, err := json.Marshal(f)
	header = append(header, '\n')
	f.path, f.headerSize = filepath.Join(dir, copyName(key, header)), int64(len(header))
	return header, err
}

func (f *copyFile) write(header []byte, shards []dataset.Shard) error {
	return atomicfile.Write(f.path, func(w io.Writer) error {
		if _, err := w.Write(header); err != nil {
			return err
		}
		for _, shard := range shards {
			if _, err := work.WriteBlock(w, shard.Block); err != nil {
				return err
			}
		}
		return nil
	})
}

// openCopyFile reads only the header.
func openCopyFile(path, key string) (*copyFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	header, err := bufio.NewReader(file).ReadBytes('\n')
	if err != nil || filepath.Base(path) != copyName(key, header) {
		return nil, errors.New("its header is damaged")
	}
	f := &copyFile{path: path, headerSize: int64(len(header))}
	switch err := json.Unmarshal(header, f); {
	case f.Version > copyVersion:
		return nil, fmt.Errorf("%w (format %d)", ErrNewerFormat, f.Version)
	case err != nil || len(f.Blocks) == 0:
		return nil, errors.New("its header is unreadable")
	case f.Schema != nil:
		return f, f.Schema.Check()
	}
	return f, nil
}

func (f *copyFile) read() ([]dataset.Shard, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	shards, offset := make([]dataset.Shard, len(f.Blocks)), f.headerSize
	for i, copied := range f.Blocks {
		block, err := work.ReadBlock(io.NewSectionReader(file, offset, copied.Size), copied.Size)
		shards[i] = dataset.Shard{Name: copied.Name, Path: copied.Path, NotPlain: copied.NotPlain, Block: block}
		if err != nil || describeBlock(shards[i]) != copied {
			return nil, fmt.Errorf("its copy of %s is damaged", copied.Name)
		}
		offset += copied.Size
	}
	return shards, nil
}
