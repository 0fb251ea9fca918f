package dataset

import (
	"fmt"

	"github.com/gaggle/gaggle/internal/data/text"
)

func trainedOnNote(path string) string {
	return path + " is both trained and validated on, so the error will look better than it is"
}

func unknownLabelsNote(name string, rows int) string {
	return fmt.Sprintf("%s: %s with a label that training never saw can only count as wrong", name, text.Count(rows, "row"))
}
