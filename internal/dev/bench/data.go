//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// write streams a file, because a child's peak memory counts this process's.
func (b *bench) write(path string, content func(io.Writer)) {
	b.fail(os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.Create(path)
	if err != nil {
		b.fail(err)
		return
	}
	buffered := bufio.NewWriter(file)
	content(buffered)
	b.fail(errors.Join(buffered.Flush(), file.Close()))
}

// writeClusters writes rows of integers that scatter round one centre a class,
// from lowest to about lowest+15. The centres depend on the shape alone.
func (b *bench) writeClusters(path string, rows, features, classes, lowest int, seed uint64) {
	random := rand.New(rand.NewPCG(uint64(features), uint64(classes)))
	centres := make([]int, classes*features)
	for i := range centres {
		centres[i] = lowest + random.IntN(6)
	}
	random = rand.New(rand.NewPCG(seed, 0))
	b.write(path, func(w io.Writer) {
		var line []byte
		for range rows {
			class := random.IntN(classes)
			line = line[:0]
			for _, centre := range centres[class*features:][:features] {
				line = append(strconv.AppendInt(line, int64(centre+random.IntN(11)), 10), ',')
			}
			_, _ = w.Write(append(strconv.AppendInt(line, int64(class), 10), '\n')) // Flush reports it.
		}
	})
}

type shape struct{ shards, rows, features, hidden, classes int }

func (b *bench) clusterFolder(s shape, lowest int) string {
	dir := filepath.Join(b.scratch, "clusters")
	b.fail(os.RemoveAll(dir))
	for n := 1; n <= s.shards; n++ {
		b.writeClusters(fmt.Sprintf("%s/train_letters%d.txt", dir, n), s.rows, s.features, s.classes, lowest, uint64(n))
	}
	b.writeClusters(dir+"/validate_letters.txt", min(s.rows, 200), s.features, s.classes, lowest, 0)
	return dir
}

// repeatedLetters writes the standard shards with every file's rows so many times over.
func (b *bench) repeatedLetters(times int) string {
	dir := filepath.Join(b.scratch, "repeated")
	files, err := os.ReadDir(b.standardShards)
	b.fail(err)
	for _, file := range files {
		rows, err := os.ReadFile(filepath.Join(b.standardShards, file.Name()))
		b.fail(err)
		b.write(filepath.Join(dir, file.Name()), func(w io.Writer) {
			for range times {
				_, _ = w.Write(rows) // Flush reports it.
			}
		})
	}
	return dir
}
