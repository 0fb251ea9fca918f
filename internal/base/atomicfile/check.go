package atomicfile

import (
	"errors"
	"fmt"
	"io"
)

// Check finds out, without changing the file, whether [Write] could replace it just now.
func Check(path string) error {
	trial := errors.New("only a trial")
	if err := Write(path, func(io.Writer) error { return trial }); !errors.Is(err, trial) {
		return err
	}
	if err := checkNotInUse(path); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
