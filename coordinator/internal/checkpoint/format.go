// Package checkpoint keeps jobs' progress in a folder, so that a killed job can go on.
package checkpoint

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

// A file is the magic line, the version and the header's length (little-endian
// uint32), the header in JSON, the learner's state, and a CRC-32 of all that.
// Every version keeps the magic, the version and the checksum in these places,
// so that damage is never mistaken for a later format.
const (
	magic   = "gaggle checkpoint\n"
	version = 1
)

// ErrNewerFormat marks a sound file that only a later release can read.
var ErrNewerFormat = errors.New("a later release of gaggle wrote it")

// State is a job after some round.
type State struct {
	// Settings holds every parameter that shapes the model, but for the number of rounds.
	Settings json.RawMessage `json:"settings"`
	Shards   []ShardRecord   `json:"shards"`
	// Validation is the hash of the rows that Errors was measured on.
	Validation string `json:"validation"`
	// Planned is the length of the learning-rate schedule, or 0 for a model with none.
	Planned int `json:"planned"`
	// Errors has the validation error before the first round and after each one.
	Errors  []float64 `json:"errors"`
	Learner []byte    `json:"-"`
}

// Round is the number of finished rounds.
func (s *State) Round() int { return len(s.Errors) - 1 }

// ShardRecord records one shard, which took part in every round from FirstRound on.
type ShardRecord struct {
	Name       string `json:"name"`
	Hash       string `json:"hash"`
	FirstRound int    `json:"first_round"`
	// ChangedAt lists the rounds from which a followed shard had new contents.
	ChangedAt []int `json:"changed_at,omitzero"`
	// Arrived is set for a shard that a followed folder gained after the job began.
	Arrived bool `json:"arrived,omitzero"`
}

func (s *State) encode() ([]byte, error) {
	header, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	prefix := binary.LittleEndian.AppendUint32([]byte(magic), version)
	prefix = binary.LittleEndian.AppendUint32(prefix, uint32(len(header)))
	file := slices.Concat(prefix, header, s.Learner)
	return binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(file)), nil
}

func decode(file []byte) (*State, error) {
	if !bytes.HasPrefix(file, []byte(magic)) || len(file) < len(magic)+12 {
		return nil, errors.New("it does not begin as a checkpoint does")
	}
	end := len(file) - 4
	if crc32.ChecksumIEEE(file[:end]) != binary.LittleEndian.Uint32(file[end:]) {
		return nil, errors.New("its checksum is wrong")
	}
	body := file[len(magic):end]
	if found := binary.LittleEndian.Uint32(body); found != version {
		return nil, fmt.Errorf("%w (format %d)", ErrNewerFormat, found)
	}
	length, body := uint64(binary.LittleEndian.Uint32(body[4:])), body[8:]
	if length > uint64(len(body)) {
		return nil, errors.New("its header is cut short")
	}
	state := &State{Learner: body[length:]}
	if err := json.Unmarshal(body[:length], state); err != nil {
		return nil, fmt.Errorf("its header is unreadable: %w", err)
	}
	if len(state.Errors) == 0 {
		return nil, errors.New("it records no round")
	}
	return state, nil
}
