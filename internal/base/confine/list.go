package confine

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// List describes what is in dir, starts with prefix and is no folder.
func (f Files) List(dir, prefix string) ([]fs.FileInfo, error) {
	if info, err := f.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, PathError(dir, errors.New("it is not a folder"))
	}
	folder, err := f.openAny(dir)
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
			if info := f.describe(dir + "/" + name); info != nil && !info.IsDir() {
				infos = append(infos, renamed{info, name})
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, PathError(dir, err)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return infos, nil
}

// describe follows a link if it can: one that leads nowhere here is still a shard
// to the nodes. It returns nil for a file that has just gone.
func (f Files) describe(path string) fs.FileInfo {
	if info, err := f.Stat(path); err == nil {
		return info
	}
	var info fs.FileInfo
	if f.Root == nil {
		info, _ = os.Lstat(path)
	} else if inside, ok := f.inRoot(path); ok {
		info, _ = f.Root.Lstat(inside)
	}
	return info
}

// renamed gives a link's target the name of the link.
type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

// SameFile is [os.SameFile] for a file from [Files.List] and one from [Files.Stat].
func SameFile(listed, other fs.FileInfo) bool { return os.SameFile(listed.(renamed).FileInfo, other) }
