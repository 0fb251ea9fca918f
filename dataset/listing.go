package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/gaggle/gaggle/internal/base/confine"
)

// The names that the Python coordinator looks for.
const (
	shardPrefix    = "train"
	validationName = "validate_letters.txt"
)

func shardName(index int) string { return "train_letters" + strconv.Itoa(index+1) + ".txt" }

// A shardFile is a file of a folder, or its built-in stand-in.
type shardFile struct {
	name, path string
	builtIn    string
}

// inFolder keeps the folder's spelling, because each node resolves the path for itself.
func inFolder(dir, name string) shardFile { return shardFile{name: name, path: dir + "/" + name} }

// ListShards describes the shards that source selects from its folder, in the order of their names.
func (r Reader) ListShards(source Source) ([]fs.FileInfo, error) {
	entries, err := r.files().List(source.Path, shardPrefix)
	if err != nil {
		return nil, err
	}
	only := slices.Sorted(slices.Values(source.Only))
	return slices.DeleteFunc(entries, func(info fs.FileInfo) bool {
		if len(only) > 0 {
			_, named := slices.BinarySearch(only, info.Name())
			return !named
		}
		return !source.Since.IsZero() && info.ModTime().Before(source.Since) ||
			!source.Until.IsZero() && info.ModTime().After(source.Until)
	}), nil
}

// folderFiles finds a folder's shards and, last, its validation file.
func (r Reader) folderFiles(source Source) (files []shardFile, notes []string, err error) {
	if source.Path == "" {
		files = letterFiles()
		slices.SortFunc(files, func(a, b shardFile) int { return strings.Compare(a.name, b.name) })
		if source.Validate != "" {
			files[len(files)-1] = shardFile{name: validationName, path: source.Validate}
		}
		return files, nil, nil
	}

	infos, err := r.ListShards(source)
	if err != nil {
		return nil, nil, err
	}
	if err := checkSelection(source, infos); err != nil {
		return nil, nil, err
	}
	validation, notes, err := r.validationFile(source)
	if err != nil {
		return nil, nil, err
	}
	validationInfo, err := r.Stat(validation.path)
	if err != nil {
		return nil, nil, fmt.Errorf("the validation file %w", err)
	}
	for _, info := range infos {
		file := inFolder(source.Path, info.Name())
		if confine.SameFile(info, validationInfo) {
			notes = append(notes, trainedOnNote(file.path))
		}
		files = append(files, file)
		notes = append(notes, strayNote(file)...)
	}
	return append(files, validation), notes, nil
}

func checkSelection(source Source, infos []fs.FileInfo) error {
	for _, name := range source.Only {
		byName := func(info fs.FileInfo, name string) int { return strings.Compare(info.Name(), name) }
		if _, found := slices.BinarySearchFunc(infos, name, byName); !found {
			return confine.PathError(inFolder(source.Path, name).path, fs.ErrNotExist)
		}
	}
	switch {
	case len(infos) > 0:
		return nil
	case source.Since.IsZero() && source.Until.IsZero():
		return fmt.Errorf("%s has no shards, which are files named train*; 'gaggle split' makes them from a table", source.Path)
	}
	return fmt.Errorf("%s has no shards (files named train*) that were changed in the given period", source.Path)
}

func (r Reader) validationFile(source Source) (file shardFile, notes []string, err error) {
	if source.Validate != "" {
		return shardFile{name: validationName, path: source.Validate}, nil, nil
	}
	file = inFolder(source.Path, validationName)
	if _, err := r.Stat(file.path); !errors.Is(err, fs.ErrNotExist) {
		return file, nil, nil
	}
	others, err := r.files().List(source.Path, "validat")
	if err != nil || len(others) != 1 || isStray(others[0].Name()) {
		return file, nil, err
	}
	file = inFolder(source.Path, others[0].Name())
	return file, []string{fmt.Sprintf("validating on %s, since there is no %s", file.path, validationName)}, nil
}

func isStray(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, " copy") || strings.Contains(name, " (") ||
		slices.ContainsFunc([]string{"~", ".bak", ".old", ".orig", ".swp", ".tmp", ".shard"},
			func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// strayNote warns of a leftover that the Python coordinator trains on, and so gaggle must.
func strayNote(file shardFile) []string {
	if !isStray(file.name) {
		return nil
	}
	return []string{fmt.Sprintf("%s looks like a backup or a copy, but is trained on like every file named train*", file.path)}
}
