package confine

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// ErrChanged is the cause when a file is written to or cut short while it is read.
var ErrChanged = errors.New("it changed while it was being read; try again once it is complete")

// A File is an open regular file whose reads fail with [ErrChanged] once it is no longer as it
// was opened, since a part of it, or a mix of two versions, may well pass for a whole table.
// A file that is only renamed, replaced or removed keeps its contents, and can be read on.
type File struct {
	file   *os.File
	opened fs.FileInfo
}

// SteadyIfRegular makes a [File] of one that was opened elsewhere. It returns a pipe or a device as it is.
func SteadyIfRegular(file *os.File) io.ReadCloser {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return &File{file, info}
	}
	return file
}

// Rest is what has not been read yet.
func (f *File) Rest() *io.SectionReader {
	start, _ := f.file.Seek(0, io.SeekCurrent) // A regular file always has a position.
	return io.NewSectionReader(f, start, f.opened.Size()-start)
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

func (f *File) Read(p []byte) (int, error) { return f.checked(f.file.Read(p)) }

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	return f.checked(f.file.ReadAt(p, offset))
}

// checked runs after every read, so that the bytes of a changed file are never blamed for another fault.
func (f *File) checked(n int, readErr error) (int, error) {
	now, err := f.file.Stat()
	if err != nil {
		return 0, err
	}
	if now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime()) {
		return 0, ErrChanged
	}
	return n, readErr
}
