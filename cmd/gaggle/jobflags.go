package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// jobFlags has a flag for each of a job's parameters, but for its data, which are
// the arguments, and those named in without.
func jobFlags(without ...string) []cli.Flag {
	var flags []cli.Flag
	for _, d := range params.Definitions() {
		if d.Name == "data" || d.Name == "more_data" || slices.Contains(without, d.Name) {
			continue
		}
		category := "Model"
		switch {
		case d.Model != "":
			category = "Model: " + strings.Join(params.Takers(d), ", ") + " only"
		case d.Data == param.Sites:
			category = sitesCategory
		case d.Data != "" || d.Type == param.Path:
			category = "Data"
		}
		if d.Type == param.Boolean {
			flags = append(flags, &cli.BoolFlag{Name: d.Flag(), Usage: d.Usage, Category: category, DisableDefaultText: true})
		} else if d.List {
			flags = append(flags, &cli.GenericFlag{Name: d.Flag(), Usage: d.Usage, Category: category, Value: new(listFlag)})
		} else {
			flags = append(flags, &cli.StringFlag{Name: d.Flag(), Usage: d.Usage, Category: category, DefaultText: d.DefaultText()})
		}
	}
	return flags
}

// someJobFlags has only the named ones of jobFlags, and those about a table's columns.
func someJobFlags(names ...string) []cli.Flag {
	return jobFlags(otherParams(names...)...)
}

// otherParams lists the parameters that someJobFlags leaves out.
func otherParams(names ...string) (others []string) {
	for _, d := range params.OfColumns {
		names = append(names, d.Name)
	}
	for _, d := range params.Definitions() {
		if !slices.Contains(names, d.Name) {
			others = append(others, d.Name)
		}
	}
	return others
}

// A listFlag joins its repetitions with commas.
type listFlag []string

func (l *listFlag) Set(items string) error {
	*l = append(*l, items)
	return nil
}

func (l *listFlag) String() string { return strings.Join(*l, ",") }

// jobParams reads the flags of jobFlags, and the data from the arguments.
func jobParams(c *cli.Context, without ...string) (params.Params, error) {
	p := params.Params{Data: c.Args().First()}
	if c.NArg() > 1 {
		p.MoreData = c.Args().Tail()
	}
	if slices.Contains(c.Args().Slice(), "") {
		// Most likely an unset shell variable: it must not mean the built-in letters.
		return p, misuse(c, "the data's path is empty")
	}
	for _, d := range params.Definitions() {
		if !c.IsSet(d.Flag()) || slices.Contains(without, d.Name) {
			continue
		}
		if err := p.Set(d.Name, c.String(d.Flag())); err != nil {
			return p, blameFlag(c, err)
		}
	}
	return p, nil
}

// blameFlag turns a parameter's error into misuse of its flag, and passes others through.
func blameFlag(c *cli.Context, err error) error {
	bad, ok := errors.AsType[*param.Error](err)
	switch {
	case !ok:
		return err
	case bad.Name == "more_data":
		return misuse(c, "a file after the first %s", bad.Cause)
	case bad.Name == "data":
		return misuse(c, "the first argument %s", bad.Cause)
	}
	return misuse(c, "--%s %s", strings.ReplaceAll(bad.Name, "_", "-"), bad.Cause)
}

// jobInputs lists the files that a job reads, which its outputs must not overwrite.
func jobInputs(c *cli.Context, p params.Params) []string {
	return append([]string{p.Data, p.Validate, c.String("nodes")}, p.MoreData...)
}
