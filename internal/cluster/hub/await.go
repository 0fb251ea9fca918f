package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// Await waits for a job's sites, and returns its parameters with their ids in place of a count. A count
// takes all sites that offer the table once there are enough.
func (h *Hub) Await(ctx context.Context, p params.Params, log *slog.Logger) (params.Params, error) {
	if h == nil {
		return p, ErrNoHub
	}
	return h.await(ctx, p, log, h.config.Timeout)
}

func (h *Hub) await(ctx context.Context, p params.Params, log *slog.Logger, timeout time.Duration) (params.Params, error) {
	ids, count := p.WantedSites()
	table, deadline, said := p.SiteTable(), time.NewTimer(timeout), ""
	defer deadline.Stop()
	for {
		present, changed := h.offering(table)
		here := slices.Sorted(maps.Keys(present))
		absent := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return present[id] != nil })
		var whom string
		switch {
		case ids == nil && len(here) > params.MaxSites:
			return p, fmt.Errorf("%d sites offer %s, and the limit for a job is %d; name those that take part", len(here), table, params.MaxSites)
		case ids == nil && len(here) >= count:
			return p.WithSites(here), nil
		case ids == nil && len(here) > 0:
			whom = fmt.Sprintf("%s with the table %s, beside %s", text.Count(count-len(here), "more site"), table, text.Sites(here))
		case ids == nil:
			whom = fmt.Sprintf("%s with the table %s", text.Count(count, "site"), table)
		case len(absent) == 0:
			return p.WithSites(ids), nil
		default:
			whom = fmt.Sprintf("%s with the table %s", text.Sites(absent), table)
		}
		if whom += h.otherTables(table, ids); timeout == 0 {
			return p, errors.New("a job would wait for " + whom)
		} else if whom != said {
			said = whom
			log.Info("waiting for " + whom)
		}
		select {
		case <-changed:
		case <-deadline.C:
			return p, fmt.Errorf("waited %v for %s; start 'gaggle site' there, or raise --site-timeout", timeout, whom)
		case <-ctx.Done():
			return p, ctx.Err()
		}
	}
}

// ErrNoHub is for a job on sites where nothing listens for them.
var ErrNoHub = errors.New("this coordinator takes no sites; give 'gaggle train' --listen, or 'gaggle coordinator' --http")

// otherTables points to a site that is there without the table, since its name may be misspelled at either end.
func (h *Hub) otherTables(table string, wanted []string) string {
	for _, site := range h.Sites() {
		var names []string
		for _, t := range site.Tables {
			names = append(names, t.Name)
		}
		if site.State == "connected" && !slices.Contains(names, table) && (wanted == nil || slices.Contains(wanted, site.ID)) {
			return fmt.Sprintf(" (site %s offers only %.200s)", site.ID, strings.Join(names, ", "))
		}
	}
	return ""
}
