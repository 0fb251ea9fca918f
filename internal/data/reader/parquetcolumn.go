package reader

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gaggle/gaggle/internal/data/text"
)

// ordinaryWord is a length in bytes. A longer word in a dictionary counts against the file's limit
// for each row that has it, since each takes the time to look it up.
const ordinaryWord = 64

var errPageSize = errors.New("a page is not of the size that it claims")

// A parquetColumn goes through the pages of one column. The library decodes them, but its own page
// reader takes as much memory as a header or a run asks for, up to gigabytes for one wrong byte.
// So the pages are opened here, where each claim can be checked first.
type parquetColumn struct {
	file   *packedFile
	column *parquet.Column
	kind   cellType

	chunk *bufio.Reader
	codec format.CompressionCodec
	left  int64 // rows of the chunk in the pages to come

	dictionary, own pageValues
	// spelling reads the numbers in a column of text.
	spelling *text.Numbers

	// The present page has a number or NaN for each row, and at is the first row of the present batch.
	numbers []float64
	at      int
	// values is the dictionary or the page's own. places has each row's index in it, or -1 for a null;
	// it is empty if the values are simply those of the rows.
	values *pageValues
	places []int32

	packed, unpacked, levels, spelled []byte
	indices                           []int32
	gathered                          []float64
}

func (c *parquetColumn) startChunk(group *format.RowGroup) {
	about := &group.Columns[c.column.Index()].MetaData
	start := about.DataPageOffset
	if about.DictionaryPageOffset > 0 && (about.DictionaryPageOffset < start || start == 0) {
		start = about.DictionaryPageOffset
	}
	// The chunk's own size is not used, as old writers left the dictionary's header out of it.
	pages := io.NewSectionReader(c.file, start, c.file.Size())
	if c.chunk == nil {
		c.chunk = bufio.NewReaderSize(pages, 512)
	}
	c.chunk.Reset(pages)
	c.codec, c.left, c.dictionary.numbers, c.numbers, c.at = about.Codec, group.NumRows, nil, nil, 0
}

// nextPage may leave the column without rows, as after a dictionary.
func (c *parquetColumn) nextPage() error {
	c.numbers, c.at = nil, 0
	var header format.PageHeader
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(c.chunk)).Decode(&header); err != nil {
		return err
	}
	packed, size := int(header.CompressedPageSize), int(header.UncompressedPageSize)
	if packed < 0 || size < 0 || int64(packed) > c.file.Size() {
		return errPageSize
	}
	if err := c.file.spend(int64(max(size, packed, 64)), 0); err != nil {
		return err
	}
	c.packed = resize(c.packed, packed)
	if _, err := io.ReadFull(c.chunk, c.packed); err != nil {
		return err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(c.packed) {
		return errors.New("a page does not match its checksum")
	}
	switch {
	case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid:
		return c.readDictionary(int(header.DictionaryPageHeader.V.NumValues), size)
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		return c.readPageV1(&header.DataPageHeader.V, size)
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		return c.readPageV2(&header.DataPageHeaderV2.V, size)
	}
	return errors.New("a page is of no known kind")
}

func (c *parquetColumn) unpack(codec format.CompressionCodec, packed []byte, size int) ([]byte, error) {
	if codec == format.Uncompressed || size == 0 && len(packed) == 0 {
		return packed, nil
	}
	c.unpacked = resize(c.unpacked, size)
	return c.unpacked, decompress(codec, c.unpacked, packed)
}

func (c *parquetColumn) readDictionary(count, size int) error {
	data, err := c.unpack(c.codec, c.packed, size)
	if err != nil {
		return err
	}
	if count < 0 || count > max(len(data), 2) {
		return errPageSize
	}
	return c.decode(&c.dictionary, format.Plain, data, count)
}

func (c *parquetColumn) readPageV1(header *format.DataPageHeader, size int) error {
	data, err := c.unpack(c.codec, c.packed, size)
	if err != nil {
		return err
	}
	var levels []byte
	if c.column.Optional() {
		if header.DefinitionLevelEncoding != format.RLE || len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
			return errors.New("a page's nulls cannot be read")
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		levels, data = data[4:end], data[end:]
	}
	return c.readRows(int(header.NumValues), levels, header.Encoding, data)
}

func (c *parquetColumn) readPageV2(header *format.DataPageHeaderV2, size int) error {
	start := int(header.RepetitionLevelsByteLength)
	end := start + int(header.DefinitionLevelsByteLength)
	if start < 0 || end < start || end > min(size, len(c.packed)) {
		return errPageSize
	}
	codec := c.codec
	if header.IsCompressed.Valid && !header.IsCompressed.V {
		codec = format.Uncompressed
	}
	data, err := c.unpack(codec, c.packed[end:], size-end)
	if err != nil {
		return err
	}
	return c.readRows(int(header.NumValues), c.packed[start:end], header.Encoding, data)
}

func (c *parquetColumn) readRows(rows int, levels []byte, encoding format.Encoding, data []byte) error {
	if c.left -= int64(rows); rows < 0 || c.left < 0 {
		return errors.New("a column has more rows than its row group")
	}
	count, err := c.readLevels(rows, levels)
	if err != nil {
		return err
	}
	c.values, c.places = &c.own, c.places[:0]
	indexed := encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // Older writers still use it.
	if indexed {
		c.values, err = &c.dictionary, c.readIndices(data, count)
	} else {
		err = c.decode(&c.own, encoding, data, count)
	}
	switch {
	case err != nil:
		return err
	case count < rows:
		c.placeNulls(indexed)
	case indexed:
		c.places, c.indices = c.indices, c.places
	default:
		c.numbers = c.own.numbers
		return nil
	}
	return c.gather()
}

// readLevels returns how many of the rows are not null.
func (c *parquetColumn) readLevels(rows int, levels []byte) (count int, err error) {
	if !c.column.Optional() {
		return rows, nil
	}
	if err := checkRuns(levels, 1, rows); err != nil {
		return 0, err
	}
	if c.levels, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(c.levels, levels); err != nil {
		return 0, err
	}
	if len(c.levels) < rows {
		return 0, errPageSize
	}
	c.levels = c.levels[:rows]
	return bytes.Count(c.levels, []byte{1}), nil
}

func (c *parquetColumn) readIndices(data []byte, count int) (err error) {
	if count == 0 || len(c.dictionary.numbers) == 1 {
		// Indices of no bits need not be written at all.
		c.indices = resize(c.indices, count)
		clear(c.indices)
		return nil
	}
	if len(data) == 0 {
		return errPageSize
	}
	if err := checkRuns(data[1:], int(data[0]), count); err != nil {
		return err
	}
	if c.indices, err = parquet.RLEDictionary.DecodeInt32(c.indices, data); err != nil {
		return err
	}
	if len(c.indices) < count {
		return errPageSize
	}
	c.indices = c.indices[:count]
	return nil
}

func (c *parquetColumn) placeNulls(indexed bool) {
	c.places = resize(c.places, len(c.levels))
	next := int32(0)
	for row, level := range c.levels {
		switch {
		case level != 1:
			c.places[row] = -1
		case indexed:
			c.places[row], next = c.indices[next], next+1
		default:
			c.places[row], next = next, next+1
		}
	}
}

// gather looks up the number of each row.
func (c *parquetColumn) gather() error {
	c.gathered = resize(c.gathered, len(c.places))
	numbers, gathered := c.values.numbers, c.gathered
	for row, place := range c.places {
		switch {
		case uint(place) < uint(len(numbers)):
			gathered[row] = numbers[place]
		case place == -1 && c.column.Optional() && c.levels[row] != 1:
			gathered[row] = math.NaN()
		default:
			return errors.New("a value is not in its dictionary")
		}
	}
	c.numbers = gathered
	if c.values.longest <= ordinaryWord {
		return nil
	}
	var words int64
	for _, place := range c.places {
		if place >= 0 {
			words += int64(len(c.values.words[place]))
		}
	}
	return c.file.spend(words/ordinaryWord*bytesPerCell, 0)
}

// text spells a row of the present batch.
func (c *parquetColumn) text(row int) []byte {
	place := c.at + row
	if len(c.places) > 0 {
		place = int(c.places[place])
	}
	switch {
	case place < 0:
		return nil
	case c.kind.spell == nil:
		return c.values.words[place]
	}
	c.spelled = c.kind.spell(c.spelled[:0], c.values, place)
	return c.spelled
}
