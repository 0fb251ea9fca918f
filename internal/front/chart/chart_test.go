package chart

import (
	"fmt"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/learn/metric"
)

func requireInk(t *testing.T, path string) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	picture, err := png.Decode(file)
	require.NoError(t, err)
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if color.RGBAModel.Convert(picture.At(x, y)) == ink() {
				return
			}
		}
	}
	require.Fail(t, "the picture has axes but no data")
}

func TestLearningCurve(t *testing.T) {
	path := filepath.Join(t.TempDir(), "curve.png")
	require.NoError(t, LearningCurve(path, []float64{0}, metric.Scores{}), "a job of no rounds and no errors")
	require.NoError(t, LearningCurve(path, []float64{0.9, 0.5, 0.2}, metric.Scores{}))
	requireInk(t, path)
}

func TestConfusionMatrix(t *testing.T) {
	tally := metric.NewTally(nil)
	for _, row := range [][2]string{{"$x^{2$", "$x^{2$"}, {"猫", "a label that is far too long for an axis"}} {
		require.NoError(t, tally.Add(row[0], row[1]))
	}
	path := filepath.Join(t.TempDir(), "matrix.png")
	require.NoError(t, ConfusionMatrix(path, tally.Report()))
	requireInk(t, path)
}

func TestLabelsThatTheFontLacksAreNumbered(t *testing.T) {
	face := newPlot("", "", "").X.Tick.Label.Font
	require.Equal(t, "кот", tickLabel(face, "кот", 0))
	require.Equal(t, "class 3", tickLabel(face, "猫", 2))
}

func TestTicksAreRoundNumbers(t *testing.T) {
	for highest, second := range map[float64]int{1: 1, 10: 1, 25: 5, 80: 10, 150: 20, 1e6: 100_000} {
		require.Equal(t, fmt.Sprint(second), wholeTicks(0, highest)[1].Label)
	}
}
