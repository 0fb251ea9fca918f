package coordinator

import "github.com/gaggle/gaggle/dataset"

// WithFiles returns the same coordinator, with the same nodes and scheduler, reading
// through files. It is for paths that no caller chose, which need no root to confine them.
func (c *Coordinator) WithFiles(files dataset.Reader) *Coordinator {
	other := *c
	other.config.Files = files
	return &other
}
