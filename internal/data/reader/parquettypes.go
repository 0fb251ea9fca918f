package reader

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gaggle/gaggle/internal/data/text"
)

// A cellType turns stored values into the cells that the same table has in CSV. The zero value is text.
type cellType struct {
	// convert fills in the numbers. It is nil for a type that has none.
	convert func(v *pageValues) error
	spell   func(b []byte, v *pageValues, i int) []byte
}

const secondsPerDay = 24 * 60 * 60

func cellTypeOf(stored parquet.Type) (kind cellType, known bool) {
	var logical format.LogicalTypeValue
	if annotation := stored.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *format.DecimalType:
		return decimals(int(logical.Scale)), logical.Scale >= 0 && logical.Scale <= maxDecimalDigits
	case *format.IntType:
		if !logical.IsSigned {
			return cellType{convertUnsigned, func(b []byte, v *pageValues, i int) []byte { return strconv.AppendUint(b, unsigned(v, i), 10) }}, true
		}
	case *format.DateType:
		return moments(func(days int64) time.Time { return time.Unix(days*secondsPerDay, 0) }, appendMoment), true
	case *format.TimeType:
		return moments(sinceEpoch(logical.Unit), appendClock), true
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return moments(sinceEpoch(logical.Unit), func(b []byte, t time.Time) []byte { return t.AppendFormat(b, time.RFC3339Nano) }), true
		}
		return moments(sinceEpoch(logical.Unit), appendMoment), true
	case *format.UUIDType:
		return cellType{spell: func(b []byte, v *pageValues, i int) []byte {
			id := v.bytes(i)
			return fmt.Appendf(b, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		}}, true
	case *format.Float16Type:
		return floats(func(v *pageValues, i int) float64 { return widenHalf(binary.LittleEndian.Uint16(v.bytes(i))) }), true
	case *format.NullType:
		// pyarrow gives this type to any column without a value, as one of a few new rows may well be.
		return cellType{spell: func(b []byte, _ *pageValues, _ int) []byte { return b }}, true
	case *format.BsonType, *format.GeometryType, *format.GeographyType:
		return cellType{}, false
	}

	switch stored.Kind() {
	case parquet.Boolean:
		return cellType{spell: func(b []byte, v *pageValues, i int) []byte {
			return strconv.AppendBool(b, v.Boolean()[i/8]>>(i%8)&1 == 1)
		}}, true
	case parquet.Int32, parquet.Int64:
		return cellType{convertIntegers, func(b []byte, v *pageValues, i int) []byte { return strconv.AppendInt(b, v.integer(i), 10) }}, true
	case parquet.Int96:
		return cellType{spell: spellInt96}, true
	case parquet.Float:
		return floats(func(v *pageValues, i int) float64 { return widen(v.Float()[i]) }), true
	case parquet.Double:
		doubles := floats(func(v *pageValues, i int) float64 { return v.Double()[i] })
		doubles.convert = convertDoubles
		return doubles, true
	}
	return cellType{}, stored.String() != "INTERVAL"
}

func convertIntegers(v *pageValues) error {
	if v.Kind() == encoding.Int32 {
		convert(v.numbers, v.Int32())
	} else {
		convert(v.numbers, v.Int64())
	}
	return nil
}

func convert[T int32 | int64](numbers []float64, integers []T) {
	for i, value := range integers[:len(numbers)] {
		numbers[i] = float64(value)
	}
}

func unsigned(v *pageValues, i int) uint64 {
	if v.Kind() == encoding.Int32 {
		return uint64(uint32(v.integer(i)))
	}
	return uint64(v.integer(i))
}

func convertUnsigned(v *pageValues) error {
	for i := range v.numbers {
		v.numbers[i] = float64(unsigned(v, i))
	}
	return nil
}

// finite returns NaN for an infinity, and 0 for a negative zero.
func finite(value float64) float64 { return value + (value - value) }

func convertDoubles(v *pageValues) error {
	for i, value := range v.Double()[:len(v.numbers)] {
		v.numbers[i] = finite(value)
	}
	return nil
}

// floats spells NaN as an empty cell, which is what pandas means by it.
func floats(at func(v *pageValues, i int) float64) cellType {
	return cellType{
		convert: func(v *pageValues) error {
			for i := range v.numbers {
				v.numbers[i] = finite(at(v, i))
			}
			return nil
		},
		spell: func(b []byte, v *pageValues, i int) []byte {
			if value := at(v, i); !math.IsNaN(value) {
				return text.AppendNumber(b, value)
			}
			return b
		},
	}
}

// maxDecimalDigits is beyond the 76 of the widest decimals in use.
const maxDecimalDigits = 100

func decimals(scale int) cellType {
	spell := func(b []byte, v *pageValues, i int) []byte {
		unscaled, ten := new(big.Int), big.NewInt(10)
		if small, ok := smallDecimal(v, i); ok {
			unscaled.SetInt64(small)
		} else if digits := v.bytes(i); unscaled.SetBytes(digits).Bit(8*len(digits)-1) == 1 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
		}
		return append(b, new(big.Rat).SetFrac(unscaled, ten.Exp(ten, big.NewInt(int64(scale)), nil)).FloatString(scale)...)
	}
	return cellType{spell: spell, convert: func(v *pageValues) (err error) {
		for i := range v.numbers {
			small, ok := smallDecimal(v, i)
			switch {
			case ok && scale <= 22 && small > -1<<53 && small < 1<<53:
				// Both are exact, so the division rounds as reading the digits would.
				v.numbers[i] = float64(small) / math.Pow10(scale)
			case !ok && len(v.bytes(i)) > maxDecimalDigits:
				return errors.New("a decimal has too many digits")
			default:
				if v.numbers[i], err = strconv.ParseFloat(string(spell(nil, v, i)), 64); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

// smallDecimal returns a decimal's digits as an integer, if they fit.
func smallDecimal(v *pageValues, i int) (unscaled int64, ok bool) {
	if v.Kind() == encoding.Int32 || v.Kind() == encoding.Int64 {
		return v.integer(i), true
	}
	for at, b := range v.bytes(i) {
		switch {
		case at == 0:
			unscaled = int64(int8(b))
		case unscaled<<8>>8 != unscaled:
			return 0, false
		default:
			unscaled = unscaled<<8 | int64(b)
		}
	}
	return unscaled, true
}

func sinceEpoch(unit format.TimeUnit) func(int64) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli
	case *format.MicroSeconds:
		return time.UnixMicro
	}
	return func(nanoseconds int64) time.Time { return time.Unix(0, nanoseconds) }
}

func moments(moment func(int64) time.Time, spell func([]byte, time.Time) []byte) cellType {
	return cellType{spell: func(b []byte, v *pageValues, i int) []byte { return spell(b, moment(v.integer(i)).UTC()) }}
}

// spellInt96 reads the timestamps of Impala and Spark: nanoseconds within a day, and its Julian number.
func spellInt96(b []byte, v *pageValues, i int) []byte {
	const julianEpoch = 2440588
	words := v.Int96()[i]
	days, nanoseconds := int64(int32(words[2]))-julianEpoch, int64(words[1])<<32|int64(words[0])
	// Spark counts microseconds in 64 bits, and reads its furthest dates back by the same overflow that wrote them.
	moment := time.UnixMicro(days*secondsPerDay*1e6 + nanoseconds/1e3).Add(time.Duration(nanoseconds % 1e3))
	return appendMoment(b, moment.UTC())
}
