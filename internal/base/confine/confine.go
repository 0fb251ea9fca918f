// Package confine opens users' files within limits: regular files only, up to a size, and
// inside one folder if asked. Errors name a file as its user spelled it.
package confine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// DefaultMaxFileBytes bounds a file's size unless [Files] says otherwise.
const DefaultMaxFileBytes = 8 << 30

var errOutsideRoot = errors.New("it lies outside the folder that --root allows")

// Files opens users' files: regular ones only, so it never waits on a pipe or
// a device. The zero value reads anywhere.
type Files struct {
	// Root, if set, is the only folder in which anything is opened or listed.
	// Paths are still absolute or relative to the working directory.
	Root *os.Root
	// MaxFileBytes bounds a file's size, packed and unpacked; 0 is the default.
	MaxFileBytes int64
	// Stdin, if set, is read for the path "-".
	Stdin io.Reader
}

// MaxBytes is the bound on a file's size.
func (f Files) MaxBytes() int64 { return cmp.Or(max(f.MaxFileBytes, 0), DefaultMaxFileBytes) }

// Stat describes a file or a folder, following symbolic links.
func (f Files) Stat(path string) (info fs.FileInfo, err error) {
	if f.IsStdin(path) {
		info = stdinInfo{}
	} else if f.Root == nil {
		info, err = os.Stat(path)
	} else if inside, ok := f.inRoot(path); ok {
		info, err = f.Root.Stat(inside)
	} else {
		err = errOutsideRoot
	}
	return info, PathError(path, err)
}

// Open opens a regular file within the limits. Its reads fail as those of a [File] do.
func (f Files) Open(path string) (io.ReadCloser, error) {
	if f.IsStdin(path) {
		return io.NopCloser(f.Stdin), nil
	}
	// Merely opening a device can have effects, so the kind is checked before as well as after.
	info, err := f.Stat(path)
	if err != nil {
		return nil, err
	}
	if err := f.checkFile(info); err != nil {
		return nil, PathError(path, err)
	}
	file, err := f.openAny(path)
	if err != nil {
		return nil, err
	}
	if info, err = file.Stat(); err == nil {
		err = f.checkFile(info)
	}
	if err != nil {
		file.Close()
		return nil, PathError(path, err)
	}
	if info.Size() == 0 {
		// Files under /proc claim this size, and reading some of them never ends.
		return io.NopCloser(strings.NewReader("")), file.Close()
	}
	return &File{file, info}, nil
}

func (f Files) checkFile(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("it is a folder, not a file")
	case !info.Mode().IsRegular():
		return errors.New("it is a pipe or a device, not a regular file")
	case info.Size() > f.MaxBytes():
		return fmt.Errorf("it holds more than the limit of %d bytes", f.MaxBytes())
	}
	return nil
}

func (f Files) openAny(path string) (file *os.File, err error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	if f.Root == nil {
		file, err = os.OpenFile(path, flags, 0)
	} else if inside, ok := f.inRoot(path); ok {
		file, err = f.Root.OpenFile(inside, flags, 0)
	} else {
		err = errOutsideRoot
	}
	return file, PathError(path, err)
}

// inRoot respells path relative to the root. It only chooses the name: os.Root does the guarding.
func (f Files) inRoot(path string) (string, bool) {
	root, err := filepath.Abs(f.Root.Name())
	if err != nil {
		return "", false
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", false
	}
	if inside, ok := below(root, absolute); ok {
		return inside, true
	}

	// The root or the working directory may be spelled through a symbolic link.
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return "", false
	}
	if inside, ok := below(root, absolute); ok || filepath.IsAbs(path) {
		return inside, ok
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return "", false
	}
	return below(root, filepath.Join(here, path))
}

func below(root, path string) (string, bool) {
	inside, err := filepath.Rel(root, path)
	return inside, err == nil && filepath.IsLocal(inside)
}

// PathError names the file as the user spelled it, once.
func PathError(path string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
