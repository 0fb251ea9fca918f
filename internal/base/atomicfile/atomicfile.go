// Package atomicfile replaces files so that a reader, or a crash, finds either
// the old contents or the new, never a mixture.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Write puts what write produces at path, and returns once it is on the disk.
// After an error the old file is as it was. A file that is replaced keeps its
// permissions, and a symbolic link keeps pointing to it.
func Write(path string, write func(io.Writer) error) error {
	if err := replace(path, write); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func replace(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	mode := fs.FileMode(0o666)
	if err == nil {
		// Renaming over a device such as /dev/null would destroy it.
		if !old.Mode().IsRegular() {
			return errors.New("it exists and is not a regular file")
		}
		mode = old.Mode().Perm()
	}

	// The name has nothing of the final one, so that no reader of a folder takes it for a shard.
	dir := filepath.Dir(path)
	temporary := filepath.Join(dir, ".tmp-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return withoutName(err, temporary)
	}
	defer os.Remove(temporary)
	if old != nil {
		// Undoes the umask. File systems without permissions refuse, harmlessly.
		_ = file.Chmod(mode)
	}
	if err := fill(file, write); err != nil {
		return withoutName(err, temporary)
	}
	if err := os.Rename(temporary, path); err != nil {
		return errors.Unwrap(err)
	}
	return syncFolder(dir)
}

func fill(file *os.File, write func(io.Writer) error) error {
	defer file.Close()
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return file.Close()
}

// syncFolder makes the rename durable, where the system has a way to.
func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(dir)
	if err == nil {
		defer folder.Close()
		err = folder.Sync()
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// withoutName drops the temporary file's name, which means nothing to the user.
func withoutName(err error, temporary string) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == temporary {
		return failure.Err
	}
	return err
}
