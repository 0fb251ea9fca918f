package dataset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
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
	entries, err := r.list(source.Path, shardPrefix)
	if err != nil {
		return nil, err
	}
	only := indexOf(source.Only)
	return slices.DeleteFunc(entries, func(info fs.FileInfo) bool {
		if len(only) > 0 {
			_, named := only[info.Name()]
			return !named
		}
		return !source.Since.IsZero() && info.ModTime().Before(source.Since) ||
			!source.Until.IsZero() && info.ModTime().After(source.Until)
	}), nil
}

// list describes what is in dir, starts with prefix and is no folder.
func (r Reader) list(dir, prefix string) ([]fs.FileInfo, error) {
	if info, err := r.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, pathError(dir, errors.New("it is not a folder"))
	}
	folder, err := r.openAny(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()

	var infos []fs.FileInfo
	for {
		names, err := folder.Readdirnames(1024)
		for _, name := range names {
			if !strings.HasPrefix(name, prefix) {
				continue
			}
			if info := r.describe(inFolder(dir, name).path); info != nil && !info.IsDir() {
				infos = append(infos, renamed{info, name})
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, pathError(dir, err)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return infos, nil
}

// describe follows a link if it can: one that leads nowhere here is still a shard
// to the nodes. It returns nil for a file that has just gone.
func (r Reader) describe(path string) fs.FileInfo {
	if info, err := r.Stat(path); err == nil {
		return info
	}
	var info fs.FileInfo
	if r.Root == nil {
		info, _ = os.Lstat(path)
	} else if inside, ok := r.inRoot(path); ok {
		info, _ = r.Root.Lstat(inside)
	}
	return info
}

// renamed gives a link's target the name of the link.
type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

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
		if os.SameFile(info.(renamed).FileInfo, validationInfo) {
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
			return pathError(inFolder(source.Path, name).path, fs.ErrNotExist)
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
	others, err := r.list(source.Path, "validat")
	if err != nil || len(others) != 1 || isStray(others[0].Name()) {
		return file, nil, err
	}
	file = inFolder(source.Path, others[0].Name())
	return file, []string{fmt.Sprintf("validating on %s, since there is no %s", file.path, validationName)}, nil
}

func isStray(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, " copy") || strings.Contains(name, " (") ||
		slices.ContainsFunc([]string{"~", ".bak", ".old", ".orig", ".swp", ".tmp", ".part"},
			func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// strayNote warns of a leftover that the Python coordinator trains on, and so gaggle must.
func strayNote(file shardFile) []string {
	if !isStray(file.name) {
		return nil
	}
	return []string{fmt.Sprintf("%s looks like a backup or a copy, but is trained on like every file named train*", file.path)}
}
