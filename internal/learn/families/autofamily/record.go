package autofamily

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gaggle/gaggle/ml"
)

// Tasks and the learner's state are records: a header in JSON and some bytes of the trees', each
// after its length, and then the networks' numbers.

func appendRecord[Header any](b []byte, header *Header, ofTrees []byte, networks ...[]float32) ([]byte, error) {
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	for _, part := range [][]byte{text, ofTrees} {
		b = append(binary.AppendUvarint(b, uint64(len(part))), part...)
	}
	for _, numbers := range networks {
		if b, err = (&ml.Delta{F32: numbers}).AppendBinary(b); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// readRecord trusts nothing in b. ofTrees shares its memory.
func readRecord[Header any](b []byte, header *Header) (ofTrees []byte, numbers []float32, err error) {
	var parts [2][]byte
	for i := range parts {
		length, n := binary.Uvarint(b)
		if n <= 0 || length > uint64(len(b)-n) {
			return nil, nil, errors.New("it is cut short")
		}
		parts[i], b = b[n:][:length], b[n:][length:]
	}
	if err := json.Unmarshal(parts[0], header); err != nil {
		return nil, nil, fmt.Errorf("its header is damaged: %w", err)
	}
	all := ml.Delta{F32: make([]float32, len(b)/4)}
	if all.UnmarshalBinary(b) != nil || !all.Finite() {
		return nil, nil, errors.New("its weights are cut short or not finite")
	}
	return parts[1], all.F32, nil
}

// divide gives each of so many networks its numbers.
func divide(numbers []float32, members, each int) ([][]float32, error) {
	if members < 1 || members > maxMembers || len(numbers)%members != 0 || len(numbers)/members != each {
		return nil, fmt.Errorf("its %d weights do not fit %d networks of its design", len(numbers), members)
	}
	return slices.Collect(slices.Chunk(numbers, each)), nil
}
