package store

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
)

// bbolt writes its first two pages in turn, one for each transaction. If one is damaged it
// goes by the other and does not say so, which is why they are read here too.
const (
	metaStart    = 16
	pageSizeAt   = metaStart + 8
	commitAt     = metaStart + 48
	checksumAt   = metaStart + 56
	initialPages = 4
)

type metaPage struct {
	sound    bool
	pageSize int64
	commit   uint64
}

func readMetaPage(path string, offset int64) metaPage {
	var page [checksumAt + 8]byte
	file, err := os.Open(path)
	if err != nil {
		return metaPage{}
	}
	defer file.Close()
	_, err = file.ReadAt(page[:], offset)
	hash, order := fnv.New64a(), binary.NativeEndian
	hash.Write(page[metaStart:checksumAt])
	return metaPage{
		sound:    err == nil && hash.Sum64() == order.Uint64(page[checksumAt:]),
		pageSize: int64(order.Uint32(page[pageSizeAt:])), commit: order.Uint64(page[commitAt:]),
	}
}

func metaPagesAreSound(path string, pageSize int) bool {
	return readMetaPage(path, 0).sound && readMetaPage(path, int64(pageSize)).sound
}

// isUnmade reports whether the file is missing, empty, or only a part of what bbolt writes
// to a new one, as a full disk leaves it. A store that has been cut short has a later commit.
func isUnmade(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	first := readMetaPage(path, 0)
	return info.Size() == 0 || first.sound && first.commit == 0 && info.Size() < initialPages*first.pageSize
}
