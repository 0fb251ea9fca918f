package text

import (
	"encoding/binary"
	"math/bits"
)

const eachByte = 0x0101010101010101

// shortIntegers reads a line's leading cells while they are one to eight digits, and returns the
// column and the offset at which it stopped.
//
// A branch on each digit is mostly mispredicted, and finding each cell from the one before makes
// the processor wait. So it first marks where cells end, and then converts each without a branch.
func shortIntegers(line []byte, separator byte, values []float64) (column, start int) {
	// Bytes past the line's end never enter a value, but let every load be eight bytes.
	if cap(line)-len(line) < 8 || len(values) == 0 {
		return 0, 0
	}
	padded := line[:len(line)+8]
	for base := 0; base <= len(line); base += 64 {
		for ends := nonDigits(padded, base, len(line)); ends != 0; ends &= ends - 1 {
			end := base + bits.TrailingZeros64(ends)
			length, last := end-start, column == len(values)-1
			if uint(length-1) >= 8 || last != (end == len(line)) || !last && padded[end] != separator {
				return column, start
			}
			word := binary.LittleEndian.Uint64(padded[start:])
			if bits.RotateLeft16(uint16(word)^('0'<<8|'0'), 8) <= 9 {
				return column, start // A zero and another digit: the caller takes note of that.
			}
			values[column] = eightDigits(word, length)
			if column, start = column+1, end+1; last {
				return column, start
			}
		}
	}
	return column, start
}

// nonDigits has a bit for each of the 64 bytes from base on that is no digit, and one for the line's end.
func nonDigits(padded []byte, base, length int) (mask uint64) {
	for i := 0; i < 64 && base+i < length; i += 8 {
		word := binary.LittleEndian.Uint64(padded[base+i:]) ^ '0'*eachByte
		high := (word&(0x7f*eachByte) + (0x80-10)*eachByte | word) & (0x80 * eachByte)
		// The product gathers the eight high bits in its top byte.
		mask |= high * 0x0002040810204081 >> 56 << (i & 63)
	}
	if length-base < 64 {
		mask |= 1 << (length - base)
	}
	return mask
}

// eightDigits joins the first digits of word into pairs, the pairs into fours, and those into the whole.
func eightDigits(word uint64, length int) float64 {
	word = (word & (0x0f * eachByte)) << ((64 - 8*length) & 63)
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return float64(int32(word*10000 + word>>32))
}
