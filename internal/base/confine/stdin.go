package confine

import (
	"io/fs"
	"time"
)

// StdinPath stands for standard input, where [Files.Stdin] is set.
const StdinPath = "-"

// IsStdin reports whether path stands for standard input.
func (f Files) IsStdin(path string) bool { return f.Stdin != nil && path == StdinPath }

// Name is what messages call the file at path.
func (f Files) Name(path string) string {
	if f.IsStdin(path) {
		return "standard input"
	}
	return path
}

// stdinInfo describes standard input as a file of unknown size.
type stdinInfo struct{}

func (stdinInfo) Name() string       { return StdinPath }
func (stdinInfo) Size() int64        { return 0 }
func (stdinInfo) Mode() fs.FileMode  { return 0o400 }
func (stdinInfo) ModTime() time.Time { return time.Time{} }
func (stdinInfo) IsDir() bool        { return false }
func (stdinInfo) Sys() any           { return nil }
