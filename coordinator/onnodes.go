package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gaggle/gaggle/internal/base/pause"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/learn/families"
	"github.com/gaggle/gaggle/internal/learn/params"
)

const (
	// greetingTimeout is how long a node may take to say what it is.
	greetingTimeout = 5 * time.Second
	// The members of a coordinator that has just started are given so long to join it again.
	rejoinWait, rejoinPause = 5 * time.Second, 250 * time.Millisecond
)

// checkOnNodes refuses a job whose shards the nodes could not open for themselves.
func checkOnNodes(p params.Params, isFolder bool) error {
	f, err := families.Named(p.Model)
	switch {
	case err != nil:
		return err
	case p.Data == "":
		return errors.New("--data-on-nodes needs a folder that names the nodes' shards, and the built-in letters have none")
	case !isFolder:
		return fmt.Errorf("--data-on-nodes needs a folder of shards, and %s is a table; write shards with 'gaggle split', and copy them to the nodes", p.Data)
	case !f.Encoding.Verbatim:
		return fmt.Errorf("--data-on-nodes is for the %s model, since the %s model needs every row at the coordinator; leave out one or the other", families.ForFolder, p.Model)
	case p.Follow:
		return errors.New("--data-on-nodes cannot follow a folder, since the coordinator does not see the nodes' shards change; leave out one or the other")
	}
	return nil
}

// prepareOnNodes has the nodes name the rows that a checkpoint stands for, or turns checkpoints off.
func (r *run) prepareOnNodes(ctx context.Context) error {
	if !r.coordinator.config.DataOnNodes || r.data.Sites != nil {
		return nil
	}
	if len(r.job.Nodes) == 0 && !r.job.Members {
		return errors.New("--data-on-nodes leaves the shards to nodes, and this job has none; name them with --nodes")
	}
	if r.job.Checkpoints == nil {
		return nil
	}
	hashes, err := r.hashOnNodes(ctx)
	for began := time.Now(); errors.Is(err, errNotReported) && r.job.Members && time.Since(began) < rejoinWait && pause.For(ctx, rejoinPause) == nil; {
		hashes, err = r.hashOnNodes(ctx)
	}
	if err != nil {
		if r.job.Checkpoints = nil; ctx.Err() == nil {
			r.job.Log.Warn("this job keeps no checkpoints, which need a hash of each shard: " + err.Error())
		}
		return ctx.Err()
	}
	for i, shard := range r.shards {
		shard.SetHash(hashes[i])
	}
	return nil
}

var errNotReported = errors.New("no node reports")

// hashOnNodes gives the one hash that the job's nodes have for each shard.
func (r *run) hashOnNodes(ctx context.Context) ([]work.Hash, error) {
	nodes := slices.Clone(r.job.Nodes)
	for _, status := range r.coordinator.Nodes() {
		if r.job.Members && status.Member && !slices.Contains(nodes, status.Node) {
			nodes = append(nodes, status.Node)
		}
	}
	reports, errs := make([][]work.Hash, len(nodes)), make([]error, len(nodes))
	var asking sync.WaitGroup
	for i, node := range nodes {
		asking.Go(func() { reports[i], errs[i] = r.askForHashes(ctx, node) })
	}
	asking.Wait()

	hashes, holders := make([]work.Hash, len(r.shards)), make([]string, len(r.shards))
	for i, node := range nodes {
		if errs[i] != nil {
			return nil, fmt.Errorf("node %s: %w", node.Address(), errs[i])
		}
		for shard, hash := range reports[i] {
			switch {
			case hash == work.Hash{}:
			case holders[shard] == "":
				hashes[shard], holders[shard] = hash, node.Address()
			case hash != hashes[shard]:
				return nil, fmt.Errorf("nodes %s and %s have different rows in %s", holders[shard], node.Address(), r.shards[shard].Name)
			}
		}
	}
	if missing := slices.Index(holders, ""); missing >= 0 {
		return nil, fmt.Errorf("%w %s", errNotReported, r.shards[missing].Name)
	}
	return hashes, nil
}

// askForHashes returns none from a node that is down, since the job runs without it.
func (r *run) askForHashes(ctx context.Context, node nodefile.Entry) ([]work.Hash, error) {
	client := remote.New(node, r.coordinator.remoteConfig())
	defer client.Close()
	greeting, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	if _, err := client.Probe(greeting); errors.Is(err, remote.ErrSilent) {
		return nil, err
	} else if err != nil {
		return nil, nil
	}
	hashes := make([]work.Hash, len(r.shards))
	for i, shard := range r.shards {
		reading, cancel := context.WithTimeout(ctx, r.coordinator.config.TaskTimeout)
		hash, err := client.HashRows(reading, shard.Path)
		if cancel(); err != nil {
			return nil, err
		}
		hashes[i] = hash
	}
	return hashes, nil
}
