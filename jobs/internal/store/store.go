// Package store keeps the queue's records in one bbolt file. A write has reached
// the disk when it returns.
//
// The bucket "meta" holds the format's "version" in decimal. "jobs" and "histories"
// hold JSON under a job's id as 8 big-endian bytes, and "uploads" under an upload's id.
package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const version = 1

const (
	metaBucket      = "meta"
	jobsBucket      = "jobs"
	historiesBucket = "histories"
	uploadsBucket   = "uploads"
	versionKey      = "version"
)

// lockPatience covers a process that has been killed and has not yet let go of the file.
const lockPatience = 500 * time.Millisecond

// A Store is held by one process at a time.
type Store struct {
	db *bolt.DB
}

// Contents is what a store held when it was opened.
type Contents struct {
	// Jobs are in the order of their ids.
	Jobs    []Record
	Uploads []Upload
	// LastID is the highest id ever stored, deleted or not.
	LastID uint64
	// Damaged says that the last write before this opening may have been lost.
	Damaged bool
}

// ErrBlank refuses to make a store where one was expected.
var ErrBlank = errors.New("it is missing or empty")

// Open reads the file. If it holds no store yet, Open makes one if mayCreate is set, and else returns ErrBlank.
func Open(path string, mayCreate bool) (s *Store, contents Contents, err error) {
	// bbolt maps the file and trusts it, so damage shows as a panic or a fault.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			s, err = nil, fmt.Errorf("%s is damaged (%v); restore it from a backup, or name another folder", path, cause)
		}
	}()

	if isUnmade(path) {
		if !mayCreate {
			return nil, contents, ErrBlank
		}
		if err := os.Truncate(path, 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, contents, err
		}
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: lockPatience})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, contents, fmt.Errorf("%s is in use by another process; stop that one or name another folder", path)
	}
	if err != nil {
		return nil, contents, fmt.Errorf("opening %s: %w", path, err)
	}
	s = &Store{db}
	if contents, err = s.load(mayCreate); err != nil {
		db.Close()
		return nil, contents, fmt.Errorf("opening %s: %w", path, err)
	}
	return s, contents, nil
}

// load writes nothing to a sound store, so that one on a full disk still opens.
func (s *Store) load(mayCreate bool) (contents Contents, err error) {
	contents.Damaged = !metaPagesAreSound(s.db.Path(), s.db.Info().PageSize)
	err = s.db.View(func(tx *bolt.Tx) error {
		if err := checkVersion(tx); err != nil {
			return err
		}
		contents.LastID = tx.Bucket([]byte(jobsBucket)).Sequence()
		return errors.Join(readAll(tx, jobsBucket, &contents.Jobs), readAll(tx, uploadsBucket, &contents.Uploads))
	})
	switch {
	case errors.Is(err, ErrBlank) && mayCreate:
		err = s.db.Update(setUp)
	case err == nil && contents.Damaged:
		// The lost write may have given out an id, which must never name another job. This write also mends the page.
		err = s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte(jobsBucket)).SetSequence(contents.LastID + 1) })
	}
	return contents, err
}

func checkVersion(tx *bolt.Tx) error {
	if first, _ := tx.Cursor().First(); first == nil {
		return ErrBlank
	}
	found := 0
	if meta := tx.Bucket([]byte(metaBucket)); meta != nil {
		found, _ = strconv.Atoi(string(meta.Get([]byte(versionKey)))) // Anything else gives 0.
	}
	switch {
	case found < 1:
		return errors.New("it is not a gaggle queue; name another folder")
	case found > version:
		return fmt.Errorf("its format is version %d, and this gaggle reads up to %d; upgrade gaggle, or name another folder", found, version)
	}
	return nil
}

func setUp(tx *bolt.Tx) error {
	for _, name := range []string{metaBucket, jobsBucket, historiesBucket, uploadsBucket} {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	return tx.Bucket([]byte(metaBucket)).Put([]byte(versionKey), []byte(strconv.Itoa(version)))
}

func readAll[T Record | Upload](tx *bolt.Tx, bucket string, records *[]T) error {
	return tx.Bucket([]byte(bucket)).ForEach(func(key, value []byte) error {
		var record T
		if err := json.Unmarshal(value, &record); err != nil {
			return fmt.Errorf("the record %x in %s is damaged: %w", key, bucket, err)
		}
		*records = append(*records, record)
		return nil
	})
}

func put[T Record | History | Upload](tx *bolt.Tx, bucket string, key []byte, record T) error {
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return tx.Bucket([]byte(bucket)).Put(key, encoded)
}

func jobKey(id uint64) []byte { return binary.BigEndian.AppendUint64(nil, id) }

// Close lets another process have the file.
func (s *Store) Close() error { return s.db.Close() }

// Add stores a new job under the next id, which it sets.
func (s *Store) Add(job *Record) error {
	return s.db.Update(func(tx *bolt.Tx) (err error) {
		if job.ID, err = tx.Bucket([]byte(jobsBucket)).NextSequence(); err != nil {
			return err
		}
		return put(tx, jobsBucket, jobKey(job.ID), *job)
	})
}

// Put replaces a job and its history together.
func (s *Store) Put(job Record, history History) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		return errors.Join(put(tx, jobsBucket, jobKey(job.ID), job), put(tx, historiesBucket, jobKey(job.ID), history))
	})
}

// History reads a job's history, which is empty until the first Put.
func (s *Store) History(id uint64) (history History, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		if encoded := tx.Bucket([]byte(historiesBucket)).Get(jobKey(id)); encoded != nil {
			return json.Unmarshal(encoded, &history)
		}
		return nil
	})
	return history, err
}

// Delete removes a job and its history.
func (s *Store) Delete(id uint64) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		return errors.Join(tx.Bucket([]byte(jobsBucket)).Delete(jobKey(id)), tx.Bucket([]byte(historiesBucket)).Delete(jobKey(id)))
	})
}

// PutUpload stores an upload's description.
func (s *Store) PutUpload(upload Upload) error {
	return s.db.Update(func(tx *bolt.Tx) error { return put(tx, uploadsBucket, []byte(upload.ID), upload) })
}

// DeleteUpload removes an upload's description.
func (s *Store) DeleteUpload(id string) error {
	return s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte(uploadsBucket)).Delete([]byte(id)) })
}
