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

// An AbsentError is for a job that may not wait for its sites.
type AbsentError struct {
	// Whom follows "waiting for".
	Whom string
}

func (e AbsentError) Error() string { return "a job would wait for " + e.Whom }

func (h *Hub) await(ctx context.Context, p params.Params, log *slog.Logger, timeout time.Duration) (params.Params, error) {
	deadline, said := time.NewTimer(timeout), ""
	defer deadline.Stop()
	for {
		present, changed := h.offering(p.SiteTable())
		ids, whom := h.muster(p, present)
		if len(ids) > params.MaxSites {
			return p, fmt.Errorf("%d sites offer %s, and the limit for a job is %d; name those that take part", len(ids), p.SiteTable(), params.MaxSites)
		} else if whom == "" {
			return p.WithSites(ids), nil
		}
		if timeout == 0 {
			return p, AbsentError{whom}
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

// muster gives the ids of a job's sites if all are present, and otherwise says whom it must wait for.
func (h *Hub) muster(p params.Params, present map[string]*member) (ids []string, whom string) {
	ids, count := p.WantedSites()
	table, here := p.SiteTable(), slices.Sorted(maps.Keys(present))
	absent := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return present[id] != nil })
	switch {
	case ids == nil && len(here) >= count:
		return here, ""
	case ids == nil && len(here) > 0:
		whom = fmt.Sprintf("%s with the table %s, beside %s", text.Count(count-len(here), "more site"), table, text.Sites(here))
	case ids == nil:
		whom = fmt.Sprintf("%s with the table %s", text.Count(count, "site"), table)
	case len(absent) == 0:
		return ids, ""
	default:
		whom = fmt.Sprintf("%s with the table %s", text.Sites(absent), table)
	}
	return nil, whom + h.otherTables(table, ids)
}

// Awaited says whom a job on sites lacks just now, to follow "waiting for". It is "" if all are there, or if the hub is nil.
func (h *Hub) Awaited(p params.Params) (whom string) {
	if h != nil {
		present, _ := h.offering(p.SiteTable())
		_, whom = h.muster(p, present)
	}
	return whom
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
