package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/front/chart"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/model"
)

// checkOutputs finds out before the work, not after it, whether --out, --plot, --report and --trials can be written.
func checkOutputs(c *cli.Context, inputs ...string) error {
	if plot := c.String("plot"); c.IsSet("plot") && !strings.EqualFold(filepath.Ext(plot), ".png") {
		return misuse(c, "--plot must name a .png file")
	}
	if extension := strings.ToLower(filepath.Ext(c.String("report"))); c.IsSet("report") && extension != ".html" && extension != ".htm" {
		return misuse(c, "--report must name an .html file")
	}
	for _, flag := range []string{"out", "plot", "report", "trials"} {
		if c.IsSet(flag) {
			if err := checkOutput(c, flag, inputs); err != nil {
				return err
			}
			inputs = append(inputs, c.String(flag))
		}
	}
	return nil
}

func checkOutput(c *cli.Context, flag string, others []string) error {
	path := c.String(flag)
	if path == "" {
		return misuse(c, "--%s needs a file's name", flag)
	}
	existing, err := os.Stat(path)
	if err == nil && existing.IsDir() {
		return fmt.Errorf("--%s must name a file, and %s is a folder", flag, path)
	}
	for _, other := range others {
		if info, err := os.Stat(other); other == path || err == nil && os.SameFile(existing, info) {
			return misuse(c, "--%s would overwrite %s, which this command also uses", flag, other)
		}
	}
	return atomicfile.Check(path)
}

// saveModel does not lose the training to a file that another program has taken since checkOutputs.
func saveModel(trained *model.Model, path string) error {
	err := trained.Save(path)
	if err == nil {
		return nil
	}
	extension := filepath.Ext(path)
	spare := strings.TrimSuffix(path, extension) + "-" + rand.Text()[:8] + extension
	if trained.Save(spare) != nil {
		return err
	}
	return fmt.Errorf("%w; saved the model as %s instead", err, spare)
}

// saveOutputs writes what --out, --plot and --report ask for.
func saveOutputs(c *cli.Context, screen *console.Console, result *coordinator.Result) error {
	if path := c.String("out"); path != "" {
		trained, err := result.Model()
		if err == nil {
			err = saveModel(trained, path)
		}
		if err != nil {
			return err
		}
		screen.Say("saved the model as " + path)
		if format := trained.Format(); format > 1 {
			screen.Say(fmt.Sprintf("the model needs format %d, which the first release of gaggle cannot read", format))
		}
	}
	if path := c.String("plot"); path != "" {
		if err := chart.LearningCurve(path, result.Errors, result.Scores); err != nil {
			return err
		}
	}
	if !c.IsSet("report") {
		return nil
	}
	screen.Close()
	findings, err := result.Explain(c.Context)
	if err != nil {
		return err
	}
	p := result.Params
	files := append([]string{cmp.Or(p.Data, "the built-in letters")}, p.MoreData...)
	if p.Validate != "" {
		return saveReport(c, findings, []string{p.Validate}, files...)
	}
	return saveReport(c, findings, files)
}
