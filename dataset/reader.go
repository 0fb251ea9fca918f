package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gaggle/gaggle/internal/data/text"
)

// DefaultMaxFileBytes bounds a file's size unless a [Reader] says otherwise.
const DefaultMaxFileBytes = 8 << 30

// ErrNoRows is the cause when a shard or a table is empty.
var ErrNoRows = errors.New("it has no rows")

var errOutsideRoot = errors.New("it lies outside the folder that --root allows")

// A Reader opens users' files: regular ones only, so it never waits on a pipe or
// a device. The zero value reads anywhere.
type Reader struct {
	// Root, if set, is the only folder in which anything is opened or listed.
	// Paths are still absolute or relative to the working directory.
	Root *os.Root
	// MaxFileBytes bounds a file's size, packed and unpacked; 0 is the default.
	MaxFileBytes int64
}

// Redact returns the message of an error from this package without anything
// that it quotes from a file, for callers who may not read that file.
func Redact(err error) string {
	if err == nil {
		return ""
	}
	return text.Redact(err.Error())
}

func (r Reader) maxBytes() int64 { return cmp.Or(max(r.MaxFileBytes, 0), DefaultMaxFileBytes) }

// Stat describes a file or a folder, following symbolic links.
func (r Reader) Stat(path string) (info fs.FileInfo, err error) {
	if r.Root == nil {
		info, err = os.Stat(path)
	} else if inside, ok := r.inRoot(path); ok {
		info, err = r.Root.Stat(inside)
	} else {
		err = errOutsideRoot
	}
	return info, pathError(path, err)
}

// Open opens a regular file within the reader's limits.
func (r Reader) Open(path string) (io.ReadCloser, error) {
	// Merely opening a device can have effects, so the kind is checked before as well as after.
	info, err := r.Stat(path)
	if err != nil {
		return nil, err
	}
	if err := r.checkFile(info); err != nil {
		return nil, pathError(path, err)
	}
	file, err := r.openAny(path)
	if err != nil {
		return nil, err
	}
	if info, err = file.Stat(); err == nil {
		err = r.checkFile(info)
	}
	if err != nil {
		file.Close()
		return nil, pathError(path, err)
	}
	if info.Size() == 0 {
		// Files under /proc claim this size, and reading some of them never ends.
		return io.NopCloser(strings.NewReader("")), file.Close()
	}
	return file, nil
}

func (r Reader) checkFile(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("it is a folder, not a file")
	case !info.Mode().IsRegular():
		return errors.New("it is a pipe or a device, not a regular file")
	case info.Size() > r.maxBytes():
		return fmt.Errorf("it holds more than the limit of %d bytes", r.maxBytes())
	}
	return nil
}

func (r Reader) openAny(path string) (file *os.File, err error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	if r.Root == nil {
		file, err = os.OpenFile(path, flags, 0)
	} else if inside, ok := r.inRoot(path); ok {
		file, err = r.Root.OpenFile(inside, flags, 0)
	} else {
		err = errOutsideRoot
	}
	return file, pathError(path, err)
}

// withLines opens a file for the time that read takes.
func (r Reader) withLines(ctx context.Context, path string, read func(*text.Lines) error) error {
	file, err := r.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, err := text.NewLines(ctx, file, path, r.maxBytes())
	if err != nil {
		return err
	}
	return read(lines)
}

// inRoot respells path relative to the root. It only chooses the name: os.Root does the guarding.
func (r Reader) inRoot(path string) (string, bool) {
	root, err := filepath.Abs(r.Root.Name())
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

// pathError names the file as the user spelled it, once.
func pathError(path string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
