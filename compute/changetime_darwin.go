package compute

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime moves with every write, even if a copy then puts the old modification time back.
func changeTime(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctimespec.Unix())
	}
	return info.ModTime()
}
