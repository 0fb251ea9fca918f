package main

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/front/report"
	"github.com/gaggle/gaggle/internal/learn/explain"
)

func reportFlag() cli.Flag {
	return &cli.StringFlag{Name: "report", Usage: "write a page that shows how good the model is and what it relies on, as `FILE.html`"}
}

// saveReport is given the files that the model was measured on, and any others that a note may be about.
// It names them without their folders, since the page is for other people.
func saveReport(c *cli.Context, findings *explain.Findings, measured []string, others ...string) error {
	for _, path := range slices.Concat(measured, others) {
		for _, messages := range [][]string{findings.Notes, findings.Warnings} {
			for i, message := range messages {
				if rest, about := strings.CutPrefix(message, filepath.Clean(path)); about {
					messages[i] = filepath.Base(path) + rest
				}
			}
		}
	}
	data := filepath.Base(measured[0])
	if measured[0] == confine.StdinPath {
		data = "standard input"
	}
	if len(measured) > 1 {
		data += " and " + text.Count(len(measured)-1, "more file")
	}
	if err := atomicfile.Write(c.String("report"), func(w io.Writer) error { return report.Write(w, findings, data) }); err != nil {
		return err
	}
	console.New(c.App.ErrWriter).Say("saved the report as " + c.String("report"))
	return nil
}
