package trees

import (
	"encoding/binary"
	"errors"
	"math"
)

var le = binary.LittleEndian

var errMalformed = errors.New("it is cut short or malformed")

// A decoder reads bytes that may come from anyone. After a fault it gives zeros, and end reports it.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) require(condition bool) {
	if !condition {
		d.rest, d.failed = nil, true
	}
}

func (d *decoder) end() error {
	if d.failed || len(d.rest) > 0 {
		return errMalformed
	}
	return nil
}

// take is for a few bytes, or for a length that count has checked.
func (d *decoder) take(n int) []byte {
	if d.require(n <= len(d.rest)); d.failed {
		return make([]byte, n)
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) byte() uint8    { return d.take(1)[0] }
func (d *decoder) uint64() uint64 { return le.Uint64(d.take(8)) }
func (d *decoder) flag() bool     { return d.upTo(1) == 1 }

func (d *decoder) upTo(most int) int {
	value, n := binary.Uvarint(d.rest)
	if d.require(n > 0 && most >= 0 && value <= uint64(most)); d.failed {
		return 0
	}
	d.rest = d.rest[n:]
	return int(value)
}

// count reads the length of a list whose elements take at least so many bytes each.
func (d *decoder) count(most, bytesEach int) int { return d.upTo(min(most, len(d.rest)/bytesEach)) }

// float64 and float32 refuse NaN, and a magnitude above most.
func (d *decoder) float64(most float64) float64 {
	value := math.Float64frombits(d.uint64())
	d.require(math.Abs(value) <= most)
	return value
}

func (d *decoder) float32(most float32) float32 {
	value := math.Float32frombits(le.Uint32(d.take(4)))
	d.require(-most <= value && value <= most)
	return value
}

func appendInts[T int | int32](b []byte, values ...T) []byte {
	for _, value := range values {
		b = binary.AppendUvarint(b, uint64(value))
	}
	return b
}

func appendFloat64s(b []byte, values ...float64) []byte {
	for _, value := range values {
		b = le.AppendUint64(b, math.Float64bits(value))
	}
	return b
}

func appendFloat32s(b []byte, values ...float32) []byte {
	for _, value := range values {
		b = le.AppendUint32(b, math.Float32bits(value))
	}
	return b
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
