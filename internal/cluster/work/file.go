package work

import (
	"crypto/sha256"
	"io"
)

// An Opener opens users' files.
type Opener interface {
	Open(path string) (io.ReadCloser, error)
}

// DigestFile returns the SHA-256 of a file's bytes, which is far cheaper than reading its rows.
func DigestFile(files Opener, path string) (Hash, error) {
	file, err := files.Open(path)
	if err != nil {
		return Hash{}, err
	}
	defer file.Close()
	hasher := sha256.New()
	_, err = io.Copy(hasher, file)
	return Hash(hasher.Sum(nil)), err
}
