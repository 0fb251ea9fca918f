package reader

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// A compressed stream, a run and a list of deltas each state their own length, and decoders believe
// them. This file holds each to the length that its page has declared.

var errTooManyValues = errors.New("a page has more values than it claims")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

// decompress fills page exactly.
func decompress(codec format.CompressionCodec, page, packed []byte) (err error) {
	var got []byte
	var n int
	page = page[:len(page):len(page)]
	switch codec {
	case format.Snappy:
		if n, err = snappy.DecodedLen(packed); err == nil && n == len(page) {
			_, err = snappy.Decode(page, packed)
		}
	case format.Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstdDecoder(); err == nil {
			got, err = decoder.DecodeAll(packed, page[:0])
			n = len(got)
		}
	case format.Gzip:
		var stream *gzip.Reader
		if stream, err = gzip.NewReader(bytes.NewReader(packed)); err == nil {
			return readExactly(stream, page)
		}
	case format.Brotli:
		return readExactly(brotli.NewReader(bytes.NewReader(packed)), page)
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(packed, page)
	case format.Lz4:
		// This one cannot grow more than 255 times.
		got, err = parquet.LookupCompressionCodec(codec).Decode(page, packed)
		n = len(got)
		copy(page, got)
	default:
		return refuse("it is compressed with %s, which is not supported; save it with Snappy or Zstandard", codec)
	}
	if err == nil && n != len(page) {
		return errPageSize
	}
	return err
}

// readExactly also reads the end of the stream, where its checksum is.
func readExactly(stream io.Reader, page []byte) error {
	if _, err := io.ReadFull(stream, page); err != nil {
		return err
	}
	if n, err := io.CopyN(io.Discard, stream, 1); n == 0 && !errors.Is(err, io.EOF) {
		return err
	} else if n > 0 {
		return errPageSize
	}
	return nil
}

// checkClaims checks that data has about count values, and returns the bytes that they add to it.
func checkClaims(how format.Encoding, data []byte, count int) (added int64, err error) {
	switch how {
	case format.Plain, format.ByteStreamSplit:
		return 0, nil
	case format.RLE: // booleans, after their length
		return 0, checkRuns(data[min(len(data), 4):], 1, count)
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		_, err := deltasLength(data, count)
		return 0, err
	case format.DeltaByteArray:
		// The lengths of the prefixes that words share with the word before, and then those of the rest.
		end, err := deltasLength(data, count)
		if err != nil {
			return 0, err
		}
		if _, err := deltasLength(data[end:], count); err != nil {
			return 0, err
		}
		prefixes, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, data[:end])
		for _, length := range prefixes {
			added += int64(uint32(length))
		}
		return added, err
	}
	return 0, refuse("it has pages in the encoding %s, which is not supported; save it with the default encodings", how)
}

// checkRuns goes over the headers of run-length and bit-packed runs of so many bits a value.
func checkRuns(data []byte, bits, count int) error {
	const padding = 1 << 10 // Writers fill the last run up to a block of their own size.
	room := uint64(count) + padding
	for len(data) > 0 {
		header, n := binary.Uvarint(data)
		if n <= 0 || header>>1 > room {
			return errTooManyValues
		}
		values, size := header>>1, uint64(bits+7)/8
		if header&1 == 1 {
			values, size = 8*values, values*uint64(bits)
		}
		if values > room {
			return errTooManyValues
		}
		if values == 0 {
			size = 0 // The decoder passes over an empty run without reading its value.
		}
		room, data = room-values, data[min(uint64(n)+size, uint64(len(data))):]
	}
	return nil
}

// deltasLength returns the bytes taken by the delta-packed integers that data starts with, of which there must be count.
func deltasLength(data []byte, count int) (end int, err error) {
	next := func() uint64 {
		value, n := binary.Uvarint(data[min(end, len(data)):])
		if n <= 0 {
			err = errPageSize
		}
		end += max(n, 0)
		return value
	}
	block, miniblocks, total, _ := next(), next(), next(), next()
	if err != nil || total != uint64(count) || miniblocks == 0 || miniblocks > block || block > 1<<16 {
		return 0, errTooManyValues
	}
	each := int(block / miniblocks)
	for left := count - 1; left > 0; {
		if next(); err != nil || end+int(miniblocks) > len(data) {
			return 0, errPageSize
		}
		widths := data[end:][:miniblocks]
		end += len(widths)
		for _, bits := range widths {
			if left > 0 {
				end, left = end+each*int(bits)/8, left-each
			}
		}
	}
	return min(end, len(data)), nil
}
