package main

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/urfave/cli/v2"
)

// A service manager restarts a server unless it exits with exitMisuse. So a server
// uses that status for every setting that will be just as wrong the next time.

// badSetting marks an error that a restart cannot mend.
func badSetting(err error) error {
	if err == nil {
		return nil
	}
	return misuseError{err}
}

// asServer takes a path that is missing or forbidden for a bad setting. A port or a
// folder that is in use, or a full disk, may pass, and stays a failure.
func asServer(serve cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		err := serve(c)
		for _, lasting := range []error{fs.ErrNotExist, fs.ErrPermission, syscall.ENOTDIR, syscall.EROFS} {
			if errors.Is(err, lasting) {
				return badSetting(err)
			}
		}
		return err
	}
}
