package mlp

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

// A word is a number of four bytes. Binary forms hold them little-endian.
type word interface{ float32 | int32 }

func memoryOf[T word](words []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

// swapIfBigEndian converts words between this machine's order and the stored one.
func swapIfBigEndian(b []byte) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return
	}
	for word := range slices.Chunk(b, 4) {
		slices.Reverse(word)
	}
}

func appendWords[T word](b []byte, words []T) []byte {
	start := len(b)
	b = append(b, memoryOf(words)...)
	swapIfBigEndian(b[start:])
	return b
}

// decodeFloats returns the numbers in b, and whether all are finite.
func decodeFloats(b []byte) ([]float32, bool) {
	values := make([]float32, len(b)/4)
	copy(memoryOf(values), b)
	swapIfBigEndian(memoryOf(values))
	return values, allFinite(values)
}

func allFinite(values []float32) bool {
	const exponent = 0xff << 23
	for _, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}
