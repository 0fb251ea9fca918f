//go:build linux

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
)

// A sale has the mix of columns that a real table has.
type sale struct {
	Items    int32    `parquet:"items,dict"`
	Age      int64    `parquet:"age,dict"`
	Visits   int64    `parquet:"visits,dict"`
	Price    float64  `parquet:"price"`
	Distance float64  `parquet:"distance"`
	Score    float32  `parquet:"score"`
	Discount *float64 `parquet:"discount,optional,dict"`
	Region   string   `parquet:"region,dict"`
	Member   bool     `parquet:"member"`
	Returned string   `parquet:"returned,dict"`
}

func randomSale(r *rand.Rand) sale {
	s := sale{
		Items: r.Int32N(20), Age: 18 + r.Int64N(70), Visits: r.Int64N(1000),
		Price: float64(r.IntN(1e6)) / 100, Distance: 50 * r.ExpFloat64(), Score: r.Float32(),
		Region: []string{"north", "south", "east", "west"}[r.IntN(4)], Member: r.IntN(2) == 0, Returned: []string{"yes", "no"}[r.IntN(2)],
	}
	if r.IntN(10) > 0 {
		s.Discount = new(float64(r.IntN(50)) / 100)
	}
	return s
}

// writeSales writes one table in both formats, the Parquet with Snappy as most writers do.
func (b *bench) writeSales(csvPath, parquetPath string, rows int) {
	random := rand.New(rand.NewPCG(1, 1))
	b.write(csvPath, func(text io.Writer) {
		b.write(parquetPath, func(packed io.Writer) {
			columns := parquet.NewGenericWriter[sale](packed, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<17))
			fmt.Fprintln(text, "items,age,visits,price,distance,score,discount,region,member,returned")
			for range rows {
				s, discount := randomSale(random), ""
				if s.Discount != nil {
					discount = fmt.Sprint(*s.Discount)
				}
				fmt.Fprintf(text, "%d,%d,%d,%v,%v,%v,%s,%s,%t,%s\n", s.Items, s.Age, s.Visits, s.Price, s.Distance, s.Score, discount, s.Region, s.Member, s.Returned)
				_, err := columns.Write([]sale{s})
				b.fail(err)
			}
			b.fail(columns.Close())
		})
	})
}

// loading times all that a job with a tiny model does outside its rounds, which is reading, summarising,
// splitting and encoding the table, and scoring the validation rows.
func (b *bench) loading() {
	b.row("rows\tCSV MB\tCSV MB/s\tµs a row: CSV\tParquet\t× CSV\tpeak bytes a row: CSV\tParquet")
	paths := []string{filepath.Join(b.scratch, "sales.csv"), filepath.Join(b.scratch, "sales.parquet")}
	for _, rows := range []int{100_000, 1_000_000, 10_000_000} {
		b.writeSales(paths[0], paths[1], rows)
		var peak, scores [2]float64
		timing := func(format int) func() float64 {
			return func() float64 {
				m := b.train(firstCore, paths[format], "--rounds", "1", "--epochs", "1", "--hidden", "2", "--ensemble", "1")
				peak[format], scores[format] = max(peak[format], 1e6*m.peakMB/float64(rows)), m.ValidationError
				return m.Seconds - m.TrainingSeconds
			}
		}
		seconds := bestOf(2, timing(0), timing(1))
		if scores[0] != scores[1] {
			b.fail(fmt.Errorf("CSV gave the error %v, and Parquet %v", scores[0], scores[1]))
		}
		info, err := os.Stat(paths[0])
		if b.fail(err); b.err != nil {
			return
		}
		megabytes, perRow := float64(info.Size())/1e6, 1e6/float64(rows)
		b.row("%d\t%.0f\t%.0f\t%.2f\t%.2f\t%.1f\t%.0f\t%.0f", rows, megabytes, megabytes/seconds[0], perRow*seconds[0], perRow*seconds[1], seconds[0]/seconds[1], peak[0], peak[1])
	}
}
