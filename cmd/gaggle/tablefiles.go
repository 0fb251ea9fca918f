package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// sheetFlag is for the commands that read a table and have no job's flags.
func sheetFlag() cli.Flag { return &cli.StringFlag{Name: params.Sheet.Name, Usage: params.Sheet.Usage} }

// encodingFlag is for the commands that give a model new rows.
func encodingFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "encoding", Usage: "the `NAME` of the text files' encoding, such as windows-1250", DefaultText: "UTF-8, or else the training data's",
		Action: func(c *cli.Context, name string) error {
			if _, err := text.EncodingName(name); err != nil {
				return misuse(c, "--encoding %s", err)
			}
			return nil
		},
	}
}

// ownFiles reads the files of a command that runs here, where - is standard input.
func ownFiles(c *cli.Context) dataset.Reader {
	return dataset.Reader{Stdin: interruptible{c.Context, stdin(c), func() {}}}
}

func stdin(c *cli.Context) io.Reader {
	if file, ok := c.App.Reader.(*os.File); ok {
		return confine.SteadyIfRegular(file)
	}
	return c.App.Reader
}

// streamTable opens a table that is read only once, and so may be a pipe. It calls
// beforeRead whenever it is about to wait for more.
func streamTable(c *cli.Context, path string, beforeRead func(), read func(reader.Source) error) error {
	source := reader.Source{Reader: stdin(c), Name: "standard input"}
	if path != confine.StdinPath {
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; name one file of rows", path)
		}
		source = reader.SourceOf(confine.SteadyIfRegular(file), path)
	}
	source.Reader = interruptible{c.Context, source.Reader, beforeRead}
	source.Sheet, source.Encoding = c.String(params.Sheet.Name), c.String("encoding")
	return read(source)
}

// interruptible lets Ctrl-C end a read from a silent pipe or terminal.
type interruptible struct {
	ctx        context.Context
	source     io.Reader
	beforeRead func()
}

func (r interruptible) Read(p []byte) (int, error) {
	r.beforeRead()
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.source.Read(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-r.ctx.Done():
		return 0, r.ctx.Err() // The process ends now, and the read with it.
	}
}
