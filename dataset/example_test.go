package dataset_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gaggle/gaggle/dataset"
)

func ExampleReader_Load() {
	// Without a Path, the source is the built-in letters.
	set, err := dataset.Reader{}.Load(context.Background(), dataset.Source{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(set.Shards), "shards,", set.Features, "features,", set.Classes, "classes")
	// Output: 11 shards, 16 features, 26 classes
}

func ExampleSchema_Scan() {
	set, err := dataset.Reader{}.Load(context.Background(), dataset.Source{Path: "testdata/split-v1"})
	if err != nil {
		log.Fatal(err)
	}
	scanner, err := set.Schema.Scan(strings.NewReader("tint;size\nred;7,5\ngreen;9\n"), "new.csv")
	if err != nil {
		log.Fatal(err)
	}
	for scanner.Next() {
		fmt.Println(scanner.Features())
	}
	if err := scanner.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [7.5 0 1]
	// [9 1 0]
}
