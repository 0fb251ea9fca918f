package coordinator

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/gaggle/gaggle/coordinator/internal/checkpoint"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/cluster/hub"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// Sites is [Config.Sites]. It is for gaggle's own packages.
func (c *Coordinator) Sites() *hub.Hub { return c.config.Sites }

// sitesOf is nil unless the training rows are at sites.
func sitesOf(data *dataset.Set) *hub.Rows {
	rows, _ := data.Sites.(*hub.Rows)
	return rows
}

// validatingSites is nil unless the validation rows are at sites too, as they are without --validate.
func validatingSites(data *dataset.Set) *hub.Rows {
	if data.Validation.Block != nil {
		return nil
	}
	return sitesOf(data)
}

// siteLoader waits for the sites of checked parameters. They keep the rows for as long as the loader's context lasts.
func (c *Coordinator) siteLoader(p params.Params, log *slog.Logger) dataset.SiteLoader {
	if !p.OnSites() {
		return nil
	}
	return func(ctx context.Context, rules table.Rules, options table.Options, watched int) (dataset.SiteRows, error) {
		job, err := c.config.Sites.Start(ctx, p, log)
		if err != nil {
			return nil, err
		}
		return job.Load(ctx, rules, options, watched)
	}
}

func siteIdentity(settings json.RawMessage, data *dataset.Set) identity {
	rows := sitesOf(data)
	id := identity{Settings: settings, Validation: rows.Digest(), Shards: siteRecords(rows)}
	if data.Validation.Block != nil {
		hash, _ := work.Digest(data.Validation.Block)
		id.Validation += hash.String()
	}
	return id
}

// siteRecords say what each site's table holds, so that one whose rows have changed can be named.
func siteRecords(rows *hub.Rows) (records []checkpoint.ShardRecord) {
	for site, id := range rows.IDs() {
		records = append(records, checkpoint.ShardRecord{Name: id, Hash: rows.Fingerprint(site)})
	}
	return records
}

// siteKey starts the checkpoint keys of all jobs that read the same table in the same way.
func siteKey(p params.Params) string {
	rules, _ := p.ColumnRules() // Check has refused what cannot be read.
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %t %q", p.Data, rules.Ignore, rules.Missing, rules.Missing == nil, rules.Encoding))
	return hex.EncodeToString(hash[:4])
}

// WarnOfChangedSites compares the job's sites with those of the latest checkpoint on its table. It is for gaggle's own packages.
func (j Job) WarnOfChangedSites(data *dataset.Set) {
	before := j.Checkpoints.store.Newest(siteKey(j.Params))
	if before == nil {
		return
	}
	var changed, absent []string
	now := siteRecords(sitesOf(data))
	for _, site := range before.Shards {
		if i := slices.IndexFunc(now, func(s checkpoint.ShardRecord) bool { return s.Name == site.Name }); i < 0 {
			absent = append(absent, site.Name)
		} else if now[i].Hash != site.Hash {
			changed = append(changed, site.Name)
		}
	}
	if changed != nil {
		j.Log.Warn(fmt.Sprintf("the rows of %s have changed since the last checkpoint", text.Sites(changed)))
	}
	if absent != nil {
		j.Log.Warn(fmt.Sprintf("the last checkpoint is of a job with %s, which this one lacks", text.Sites(absent)))
	}
}

// unlikeShards is for [family.Setup.Unlike].
func unlikeShards(f *family.Family, data *dataset.Set) func() bool {
	return sync.OnceValue(func() bool {
		if rows := sitesOf(data); rows != nil {
			return family.AreUnlike(rows.ShardSums())
		}
		var sums []family.ShardSums
		for _, shard := range data.Shards {
			if shard.Block != nil {
				sums = append(sums, f.Encoding.SumShard(shard.Block, data.Classes, data.Schema.Target))
			}
		}
		return family.AreUnlike(sums)
	})
}
