package compute

import (
	"context"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/djherbis/times"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/ml"
)

// timestampTick is the coarsest step of any file system's timestamps, FAT's.
const timestampTick = 2 * time.Second

// changeTime moves with every write, even if a copy then puts the old modification time back.
func changeTime(info fs.FileInfo) time.Time {
	if stamps := times.Get(info); stamps.HasChangeTime() {
		return stamps.ChangeTime()
	}
	return info.ModTime()
}

// A fileRead says which version of a file was read, and when.
type fileRead struct {
	info fs.FileInfo
	// seen is when this node first saw the file look so, and began when it began to read it.
	seen, began time.Time
}

func (r fileRead) sameStat(info fs.FileInfo) bool {
	return r.info != nil && os.SameFile(r.info, info) && r.info.Size() == info.Size() &&
		r.info.ModTime().Equal(info.ModTime()) && changeTime(r.info).Equal(changeTime(info))
}

// serves reports whether the rows are the file's as of asked or later.
//
// A file can be rewritten within one tick of its timestamps and look the same.
// So an equal stat proves something only if the read began after that tick was over. The
// test on seen covers a file server whose clock is ahead.
func (r fileRead) serves(info fs.FileInfo, asked time.Time) bool {
	return r.sameStat(info) &&
		(r.began.After(asked) || r.began.Sub(changeTime(info)) > timestampTick || r.began.Sub(r.seen) > timestampTick)
}

// next describes a read that begins now, of a file that looks like info.
func (r fileRead) next(info fs.FileInfo) fileRead {
	now := time.Now()
	read := fileRead{info: info, seen: now, began: now}
	if r.sameStat(info) {
		read.seen = r.seen
	}
	return read
}

// shardFiles reads shards through the cache. Tasks that want one file at the
// same time share one copy, even if the cache cannot hold it.
type shardFiles struct {
	reader  dataset.Reader
	cache   *cache
	hashes  *lru.Cache[string, fileHash]
	parsing *semaphore.Weighted
	// held counts the files whose rows tasks hold. The cache's bound does not cover
	// them, and each spelling of a path is another copy.
	held *semaphore.Weighted

	mu    sync.Mutex
	inUse map[string]*sharedFile
}

type sharedFile struct {
	users  int                 // guarded by shardFiles.mu
	lock   *semaphore.Weighted // unlike a mutex, a cancelled task can stop waiting for it
	latest cached              // guarded by lock
	held   bool                // counted in shardFiles.held; guarded by lock
}

func newShardFiles(reader dataset.Reader, cache *cache, threads int) *shardFiles {
	hashes, _ := lru.New[string, fileHash](mostFileHashes) // Only a count below 1 is refused.
	return &shardFiles{
		reader: reader, cache: cache, hashes: hashes, inUse: map[string]*sharedFile{},
		parsing: semaphore.NewWeighted(int64(threads)), held: semaphore.NewWeighted(2 * int64(threads)),
	}
}

// open returns the rows that the file holds now. Call release when done with them.
func (f *shardFiles) open(ctx context.Context, path string) (rows ml.Block, release func(), err error) {
	asked := time.Now()
	file, unshare := f.share(path)
	defer func() {
		if release == nil {
			unshare()
		}
	}()
	if err := file.lock.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer file.lock.Release(1)
	if !file.held {
		if err := f.held.Acquire(ctx, 1); err != nil {
			return nil, nil, err
		}
		file.held = true
	}
	if err := f.refresh(ctx, path, file, asked); err != nil {
		return nil, nil, err
	}
	return file.latest.block, unshare, nil
}

func (f *shardFiles) share(path string) (file *sharedFile, release func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if file = f.inUse[path]; file == nil {
		file = &sharedFile{lock: semaphore.NewWeighted(1)}
		f.inUse[path] = file
	}
	file.users++
	return file, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if file.users--; file.users == 0 {
			delete(f.inUse, path)
			if file.held {
				f.held.Release(1)
			}
		}
	}
}

func (f *shardFiles) refresh(ctx context.Context, path string, file *sharedFile, asked time.Time) error {
	key := cacheKey{path: path}
	if entry, found := f.cache.get(key); found {
		file.latest = entry
	}
	info, err := f.reader.Stat(path)
	last := file.latest.read
	if err == nil && last.serves(info, asked) {
		return nil
	}
	// The old rows go first, so that a large file is not in memory twice.
	file.latest = cached{}
	f.cache.remove(key)
	if err != nil {
		return err
	}

	if err := f.parsing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.parsing.Release(1)
	read := last.next(info)
	shard, err := f.reader.Shard(ctx, path)
	if err != nil {
		return err
	}
	file.latest = cached{block: shard, read: read}
	f.cache.put(key, file.latest)
	return nil
}
