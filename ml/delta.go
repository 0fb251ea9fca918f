package ml

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// A Delta is the change that one task makes to the weights. A model uses the
// field of its own precision and leaves the other empty.
type Delta struct {
	F64 []float64
	F32 []float32
}

// Finite reports whether d holds no NaN and no infinity.
func (d *Delta) Finite() bool {
	const exponent64, exponent32 = 0x7ff << 52, 0xff << 23
	for _, v := range d.F64 {
		if math.Float64bits(v)&exponent64 == exponent64 {
			return false
		}
	}
	for _, v := range d.F32 {
		if math.Float32bits(v)&exponent32 == exponent32 {
			return false
		}
	}
	return true
}

func (d *Delta) encodedSize() int { return 8*len(d.F64) + 4*len(d.F32) }

// AppendBinary appends the values, little-endian, without their shape.
func (d *Delta) AppendBinary(b []byte) ([]byte, error) {
	b = slices.Grow(b, d.encodedSize())
	for _, v := range d.F64 {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
	}
	for _, v := range d.F32 {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(v))
	}
	return b, nil
}

// UnmarshalBinary fills d, which must already have the expected shape.
func (d *Delta) UnmarshalBinary(b []byte) error {
	if len(b) != d.encodedSize() {
		return fmt.Errorf("the delta has %d bytes where the model needs %d", len(b), d.encodedSize())
	}
	for i := range d.F64 {
		d.F64[i] = math.Float64frombits(binary.LittleEndian.Uint64(b[8*i:]))
	}
	b = b[8*len(d.F64):]
	for i := range d.F32 {
		d.F32[i] = math.Float32frombits(binary.LittleEndian.Uint32(b[4*i:]))
	}
	return nil
}
