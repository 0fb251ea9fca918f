package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// Check settles a job's model by what its data is, without reading the data. A
// parameter that does not suit them gives a *param.Error.
func (c *Coordinator) Check(p params.Params) (params.Params, error) {
	form := param.Folder
	if p.OnSites() && c.config.Sites == nil {
		return p, hub.ErrNoHub
	} else if p.OnSites() {
		return p.For(param.Sites)
	}
	if p.Data != "" {
		switch info, err := c.config.Files.Stat(p.Data); {
		case err != nil && strings.HasPrefix(p.Data, params.SitePrefix):
			return p, params.ErrNeedsSites
		case errors.Is(err, fs.ErrNotExist):
			return p, fmt.Errorf("the folder or file %s does not exist", p.Data)
		case err != nil:
			return p, err
		case !info.IsDir():
			form = param.Table
		case len(p.MoreData) > 0:
			return p, &param.Error{Name: "data", Cause: "is a folder, and only files can be read as one table"}
		}
	}
	p, err := p.For(form)
	if err == nil && c.config.DataOnNodes {
		err = checkOnNodes(p, form == param.Folder)
	}
	return p, err
}

// Load reads and checks all of a job's data. [Coordinator.Train] does so itself,
// unless the job brings its data along.
func (c *Coordinator) Load(ctx context.Context, p params.Params) (*dataset.Set, error) {
	// The caller may yet choose another size of model.
	return c.load(ctx, p, c.config.Log, func(outline dataset.Outline) error { return checkMemory(float64(outline.Bytes)) })
}

func (c *Coordinator) load(ctx context.Context, p params.Params, log *slog.Logger, check func(dataset.Outline) error) (*dataset.Set, error) {
	p, err := c.Check(p)
	if err != nil {
		return nil, err
	}
	source := c.source(p)
	source.Check, source.Sites = check, c.siteLoader(p, log)
	return c.config.Files.Load(ctx, source)
}

func (c *Coordinator) source(p params.Params) dataset.Source {
	rules, _ := p.ColumnRules() // Check has refused what cannot be read.
	return dataset.Source{
		Ignore:    rules.Ignore,
		Types:     rules.Types,
		Missing:   rules.Missing,
		Encoding:  rules.Encoding,
		Path:      p.Data,
		MorePaths: p.MoreData,
		Sheet:     p.Sheet(),
		Model:     p.Model,
		Label:     p.Label,
		Task:      p.Task(),
		Holdout:   p.Holdout,
		NoHoldout: p.NoHoldout(),
		Validate:  p.Validate,
		Seed:      uint64(*cmp.Or(p.Seed, new(param.DefaultSeed))),
		Shards:    p.Shards,
		Since:     p.Since,
		Until:     p.Until,
		OnNodes:   c.config.DataOnNodes,
		Threads:   c.config.Workers.Threads(),
	}
}
