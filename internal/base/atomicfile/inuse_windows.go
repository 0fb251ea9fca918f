package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sys/windows"
)

// checkNotInUse opens the file without sharing it. That fails, as a rename over it
// would, if it is read-only or another program has it open.
func checkNotInUse(path string) error {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE|windows.DELETE, 0, nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION):
		return errors.New("another program has it open; close it there, or name another file")
	case err != nil:
		return fmt.Errorf("it cannot be replaced: %w", err)
	}
	return windows.CloseHandle(handle)
}
