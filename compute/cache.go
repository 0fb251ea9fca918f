package compute

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/ml"
)

// entryOverhead keeps a great many tiny blocks within the bound too.
const entryOverhead = 1 << 10

// A cacheKey has a path or a hash, so that no hash can reach a file's rows.
type cacheKey struct {
	path string
	hash work.Hash
}

type cached struct {
	block ml.Block
	read  fileRead // for a path
}

func cacheCost(key cacheKey, value cached) int64 {
	return value.block.Size() + int64(len(key.path)) + entryOverhead
}

// A cache keeps the most recently used blocks that fit its capacity.
type cache struct {
	capacity int64

	mu      sync.Mutex
	used    int64
	entries *simplelru.LRU[cacheKey, cached]
}

func newCache(capacity int64) *cache {
	c := &cache{capacity: capacity}
	// The bound is on bytes, so the count has none. Only a count below 1 is refused.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(key cacheKey, value cached) { c.used -= cacheCost(key, value) })
	return c
}

func (c *cache) get(key cacheKey) (cached, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

// put leaves the other entries alone if the new one could never fit.
func (c *cache) put(key cacheKey, value cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	if cacheCost(key, value) > c.capacity {
		return
	}
	c.entries.Add(key, value)
	for c.used += cacheCost(key, value); c.used > c.capacity; {
		c.entries.RemoveOldest()
	}
}

func (c *cache) remove(key cacheKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}
