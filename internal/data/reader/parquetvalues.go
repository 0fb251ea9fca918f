package reader

import (
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gaggle/gaggle/internal/data/text"
)

// pageValues are the values of a page or a dictionary, without the nulls.
type pageValues struct {
	encoding.Values
	// numbers has NaN for each value that is no finite number.
	numbers []float64
	// words has the values of a column of text, and longest the length of the longest.
	words   [][]byte
	longest int
}

// bytes returns a value of either kind of byte array.
func (v *pageValues) bytes(i int) []byte {
	if v.Kind() == encoding.FixedLenByteArray {
		data, size := v.FixedLenByteArray()
		return data[i*size:][:size]
	}
	data, offsets := v.ByteArray()
	return data[offsets[i]:offsets[i+1]]
}

// integer returns a value of either width.
func (v *pageValues) integer(i int) int64 {
	if v.Kind() == encoding.Int32 {
		return int64(v.Int32()[i])
	}
	return v.Int64()[i]
}

func (v *pageValues) count() int {
	data, offsets := v.Data()
	switch v.Kind() {
	case encoding.Boolean:
		return 8 * len(data)
	case encoding.Int32, encoding.Float:
		return len(data) / 4
	case encoding.Int96:
		return len(data) / 12
	case encoding.ByteArray:
		return max(0, len(offsets)-1)
	case encoding.FixedLenByteArray:
		_, size := v.FixedLenByteArray()
		return len(data) / size
	}
	return len(data) / 8
}

// decode reads count values into v, whose memory it reuses.
func (c *parquetColumn) decode(v *pageValues, how format.Encoding, data []byte, count int) (err error) {
	if v.numbers = v.numbers[:0]; count == 0 {
		return nil
	}
	unpacked, err := checkClaims(how, data, count)
	if err != nil {
		return err
	}
	if err := c.file.spend(unpacked, 0); err != nil {
		return err
	}
	memory, offsets := v.Data()
	stored := c.column.Type()
	if v.Values, err = stored.Decode(stored.NewValues(memory[:0], offsets[:0]), data, parquet.LookupEncoding(how)); err != nil {
		return err
	}
	if v.count() < count {
		return errPageSize
	}
	v.numbers = resize(v.numbers, count)
	switch {
	case c.kind.spell == nil:
		return c.readWords(v)
	case c.kind.convert == nil:
		for i := range v.numbers {
			v.numbers[i] = math.NaN()
		}
		return nil
	}
	return c.kind.convert(v)
}

// readWords treats text as a CSV file's cells are treated, so that text which holds a number is one.
func (c *parquetColumn) readWords(v *pageValues) error {
	const sample = 1000
	v.words, v.longest = resize(v.words, len(v.numbers)), 0
	for i := range v.words {
		v.words[i] = text.CleanBytes(v.bytes(i))
		v.longest = max(v.longest, len(v.words[i]))
	}
	if c.spelling == nil {
		c.spelling = text.NumbersLike(v.words[:min(len(v.words), sample)])
	}
	for i, word := range v.words {
		var ok bool
		if v.numbers[i], ok = c.spelling.Parse(word); !ok {
			v.numbers[i] = math.NaN()
		}
	}
	if err := c.spelling.Err(); err != nil {
		return refuse("in the column %s, %w", text.Quote(c.column.Name()), err)
	}
	return nil
}
