package compute

import (
	"container/list"
	"sync"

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

type cacheEntry struct {
	key cacheKey
	cached
}

func (e cacheEntry) cost() int64 { return e.block.Size() + int64(len(e.key.path)) + entryOverhead }

// A cache keeps the most recently used blocks that fit its capacity.
type cache struct {
	capacity int64

	mu      sync.Mutex
	used    int64
	recent  list.List // of cacheEntry, latest first
	entries map[cacheKey]*list.Element
}

func newCache(capacity int64) *cache {
	return &cache{capacity: capacity, entries: map[cacheKey]*list.Element{}}
}

func (c *cache) get(key cacheKey) (cached, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, found := c.entries[key]
	if !found {
		return cached{}, false
	}
	c.recent.MoveToFront(element)
	return element.Value.(cacheEntry).cached, true
}

// put leaves the other entries alone if the new one could never fit.
func (c *cache) put(key cacheKey, value cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeLocked(key)
	entry := cacheEntry{key, value}
	if entry.cost() > c.capacity {
		return
	}
	c.entries[key] = c.recent.PushFront(entry)
	for c.used += entry.cost(); c.used > c.capacity; {
		c.removeLocked(c.recent.Back().Value.(cacheEntry).key)
	}
}

func (c *cache) remove(key cacheKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeLocked(key)
}

func (c *cache) removeLocked(key cacheKey) {
	if element, found := c.entries[key]; found {
		c.used -= c.recent.Remove(element).(cacheEntry).cost()
		delete(c.entries, key)
	}
}
