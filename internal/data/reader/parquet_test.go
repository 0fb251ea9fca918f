package reader

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestParquetTypesAreSpelledAsInCSV(t *testing.T) {
	want := [][4]string{
		{"int8", "-128", "127"},
		{"uint32", "4294967295", "0"},
		{"int64", "9007199254740993", "-9223372036854775808"},
		{"uint64", "18446744073709551615", "1"},
		{"half", "0.1", "-1000"},
		{"single", "1.1", "1e-20"},
		{"double", "0.30000000000000004", "-Inf"},
		{"price", "12.34", "-0.05"},
		{"wide", "-123456789012345678901234.5678", "1.0000"},
		{"flag", "true", "false"},
		{"day", "2024-02-29", "1899-01-01"},
		{"clock", "09:05:00", "23:59:59.005"},
		{"ms", "2024-02-29T12:30:15.25", "1969-12-31"},
		{"us", "2024-02-29T12:30:15.25Z", "1969-12-31T00:00:00Z"},
		{"ns", "1970-01-01T00:00:00.000000001", "1969-12-31T23:59:59.999999999"},
		{"word", "café", "1,234.5"},
		{"choice", "red", "red"},
	}
	for _, name := range []string{"types.parquet", "types-v2.parquet"} {
		got := mustRead(t, sourceOf(sample(t, name)))
		require.Len(t, got.header, len(want))
		for i, column := range want {
			require.Equal(t, column, [4]string{got.header[i], got.rows[0][i], got.rows[1][i], got.rows[2][i]}, name)
		}
		require.Equal(t, "f: left out “list”, as it is nested\nf: left out “point”, as it is nested", got.notes)

		rows, err := Open(t.Context(), sourceOf(sample(t, name)), Hints{})
		require.NoError(t, err)
		for rows.Next() {
			for i, column := range want {
				spelled, err := strconv.ParseFloat(strings.ReplaceAll(column[rows.Line()], ",", ""), 64)
				value, ok := rows.Number(i)
				require.Equal(t, err == nil && !math.IsInf(spelled, 0), ok, column)
				require.True(t, !ok || value == spelled, "%v gave %v", column, value)
			}
		}
	}
}

func TestPandasIndexComesFirstAsInCSV(t *testing.T) {
	got := mustRead(t, sourceOf(sample(t, "index.parquet")))
	require.Equal(t, []string{"Unnamed: 0", "x", "y"}, got.header)
	require.Equal(t, []string{"7", "1.5", "a"}, got.rows[0])
}

func TestAColumnOfTheNullTypeIsEmpty(t *testing.T) {
	got := mustRead(t, sourceOf(sample(t, "null.parquet")))
	require.Equal(t, []string{"x", "colour"}, got.header)
	require.Equal(t, [][]string{{"0.5", ""}}, got.rows)
}

func TestOtherWritersFilesReadAsInPyarrow(t *testing.T) {
	shared := gaggletest.Shared(t, "parquet")
	for want := range strings.Lines(string(sample(t, "pyarrow.txt"))) {
		name := strings.Fields(want)[0]
		t.Run(name, func(t *testing.T) {
			file, err := os.Open(filepath.Join(shared, name))
			require.NoError(t, err)
			defer file.Close()
			rows, err := Open(t.Context(), SourceOf(file, name), Hints{})
			if strings.Fields(want)[2] == "0" {
				require.ErrorContains(t, err, "all its columns are nested")
				return
			}
			require.NoError(t, err)
			var all strings.Builder
			cells := make([]string, rows.Layout().Width)
			for rows.Next() {
				for column := range cells {
					cells[column] = string(rows.Text(column))
					if value, ok := rows.Number(column); ok {
						cells[column] = fmt.Sprintf("%016x", math.Float64bits(value))
					}
				}
				all.WriteString(strings.Join(cells, "\t") + "\n")
			}
			require.NoError(t, rows.Err())
			digest := sha256.Sum256([]byte(all.String()))
			require.Equal(t, want, fmt.Sprintf("%s %d %d %x\n", name, rows.Line(), len(cells), digest[:8]), "%.600s", all.String())
		})
	}
}

type record struct {
	Count  int64    `parquet:"count,delta"`
	Size   *float64 `parquet:"size,optional"`
	Colour *string  `parquet:"colour,optional,dict"`
	Name   string   `parquet:"name,delta"`
	Sold   bool     `parquet:"sold"`
}

func records(count int) (all []record, cells [][]string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		r := record{Count: random.Int64N(1000), Name: fmt.Sprint("name", i), Sold: random.IntN(2) == 0}
		row := []string{fmt.Sprint(r.Count), "", "", r.Name, fmt.Sprint(r.Sold)}
		if random.IntN(4) > 0 {
			r.Size = new(float64(random.IntN(100)) / 4)
			row[1] = fmt.Sprint(*r.Size)
		}
		if i/100%3 > 0 { // Whole pages are null.
			r.Colour = new([]string{"red", "green", "blue"}[random.IntN(3)])
			row[2] = *r.Colour
		}
		all, cells = append(all, r), append(cells, row)
	}
	return all, cells
}

func parquetOf[T any](t testing.TB, rows []T, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, rows, options...))
	return file.Bytes()
}

func codecs() []compress.Codec {
	return []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw}
}

func TestPagesAndRowGroupsOfAnySizeAndCodec(t *testing.T) {
	all, want := records(2500)
	for _, codec := range codecs() {
		for version := 1; version <= 2; version++ {
			file := parquetOf(t, all, parquet.Compression(codec), parquet.DataPageVersion(version), parquet.PageBufferSize(300*version*version), parquet.MaxRowsPerRowGroup(1100))
			require.Equal(t, want, mustRead(t, sourceOf(file)).rows, "%s, version %d", codec, version)
		}
	}
}

func TestTextInParquetHoldsNumbersAsInCSV(t *testing.T) {
	type row struct{ Price string }
	rows, err := Open(t.Context(), sourceOf(parquetOf(t, []row{{"1.234"}, {"2,5"}})), Hints{})
	require.NoError(t, err)
	for _, want := range []float64{1234, 2.5} {
		require.True(t, rows.Next())
		value, _ := rows.Number(0)
		require.Equal(t, want, value)
	}
	late := append(slices.Repeat([]row{{"1.234"}}, 1500), row{"2,5"})
	requireRefused(t, sourceOf(parquetOf(t, late)), "“1.234” has two readings")
}

func TestWidenGivesThePrintedNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 100_000 {
		for _, narrow := range []float32{
			math.Float32frombits(random.Uint32()), float32(random.NormFloat64()), float32(random.IntN(1e7)) / 100, float32(math.Ldexp(1+float64(i/64)/2048, i%64-32)),
		} {
			want, _ := strconv.ParseFloat(strconv.FormatFloat(float64(narrow), 'g', -1, 32), 64)
			if narrow == 0x1p-12 {
				want = 0.00024414062 // NumPy breaks this tie towards the even digit, and Go does not.
			}
			if got := widen(narrow); got != want && !math.IsNaN(want) {
				t.Fatalf("%v became %v", want, got)
			}
		}
	}
	for bits := range uint16(0x7bff) {
		if widenHalf(bits) >= widenHalf(bits+1) {
			t.Fatalf("the half after %#x is not above it", bits)
		}
	}
}

func TestHugelyExpandingParquetIsRefusedBeforeItIsUnpacked(t *testing.T) {
	type row struct{ Note string }
	long := parquetOf(t, []row{{strings.Repeat("x", 2*freeBytes)}}, parquet.Compression(&parquet.Zstd), parquet.SkipPageBounds("Note"), parquet.SkipPageStatistics("Note"))
	requireModest(t, func() { requireRefused(t, sourceOf(long), "f: it unpacks to over 100 times its size") })

	all, _ := records(1000)
	limited := sourceOf(parquetOf(t, all, parquet.Compression(&parquet.Gzip)))
	limited.MaxBytes = 9000
	requireRefused(t, limited, "f: it holds more than the limit of 9000 bytes")
}

func TestClaimsInsideAPageAreHeldToItsHeader(t *testing.T) {
	billion := binary.AppendUvarint(nil, 1<<30)
	require.NoError(t, checkRuns([]byte{200, 1, 1}, 1, 100))
	require.Error(t, checkRuns(append(billion, 1), 1, 100))
	_, err := checkClaims(format.DeltaBinaryPacked, slices.Concat([]byte{128, 1, 4}, billion, []byte{0}), 100)
	require.Error(t, err)
	for _, codec := range codecs()[1:] {
		packed, err := codec.Encode(nil, make([]byte, 1<<20))
		require.NoError(t, err)
		require.NoError(t, decompress(codec.CompressionCodec(), make([]byte, 1<<20), packed), codec)
		require.Error(t, decompress(codec.CompressionCodec(), make([]byte, 100), packed), codec)
	}
}

func TestDamagedParquetIsRefusedWithoutPanicOrGreed(t *testing.T) {
	file := sample(t, "types.parquet")
	for _, length := range []int{5, 12, len(file) / 2, len(file) - 1} {
		requireRefused(t, sourceOf(file[:length]), "f: the Parquet file is damaged or cut short")
	}
	random := rand.New(rand.NewPCG(5, 6))
	for _, name := range []string{"types.parquet", "types-v2.parquet"} {
		for range 300 {
			file := sample(t, name)
			// These bytes make a huge number of any length that they fall on.
			copy(file[5+random.IntN(len(file)-5):], []byte{0xfe, 0xff, 0xff, 0xff, 0x07}[random.IntN(5):])
			requireModest(t, func() { skim(t, file) })
		}
	}
}

func FuzzParquet(f *testing.F) {
	all, _ := records(20)
	f.Add(parquetOf(f, all))
	f.Add(sample(f, "types.parquet"))
	f.Add(sample(f, "types-v2.parquet"))
	f.Fuzz(func(t *testing.T, file []byte) { requireModest(t, func() { skim(t, file) }) })
}

// FuzzClaims holds the checks to the decoders: what they pass decodes to little more than was declared.
func FuzzClaims(f *testing.F) {
	f.Add([]byte{3, 200, 1, 5, 3, 1, 2, 3})
	f.Add([]byte{128, 1, 4, 100, 2, 2, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		const count = 100
		_ = (&packedFile{}).guard(func() error {
			if len(data) > 0 && checkRuns(data[1:], int(data[0]), count) == nil {
				indices, _ := parquet.RLEDictionary.DecodeInt32(nil, data)
				require.Less(t, len(indices), 20*count)
			}
			if _, err := checkClaims(format.DeltaByteArray, data, count); err == nil {
				requireModest(t, func() { _, _, _ = parquet.DeltaByteArray.DecodeByteArray(nil, data, nil) })
			}
			return nil
		})
	})
}
