package main

import . "github.com/gaggle/gaggle/ml/internal/kernel/gen/neon"

func adam() {
	kernel("adam", "func(weights, slopes, means, squares *float32, n int, rate, keep, meanShare, squareShare, floor float32)", func() {
		scalar := func(name string) V { return f.Broadcast(Param(name)) }
		rate, keep, meanShare, squareShare, floor := scalar("rate"), scalar("keep"), scalar("meanShare"), scalar("squareShare"), scalar("floor")
		weights, slopes, means, squares := Int("weights"), Int("slopes"), Int("means"), Int("squares")
		mean, square, old := NewVs(line), NewVs(line), NewVs(line)
		// follow moves running means towards v, and leaves them in v.
		follow := func(running R, share V, v []V) {
			Load(running, old...)
			each(func(i int) {
				f.Sub(v[i], v[i], old[i])
				f.Mul(v[i], v[i], share)
				f.Add(v[i], v[i], old[i])
			})
			Store(running, v...)
		}
		Loop(Int("n"), lineFloats, func() {
			Load(slopes, mean...)
			each(func(i int) { f.Mul(square[i], mean[i], mean[i]) })
			follow(means, meanShare, mean)
			follow(squares, squareShare, square)
			Load(weights, old...)
			each(func(i int) {
				f.Sqrt(square[i], square[i])
				f.Add(square[i], square[i], floor)
				f.Mul(mean[i], mean[i], rate)
				f.Div(mean[i], mean[i], square[i])
				f.Mul(old[i], old[i], keep)
				f.Sub(old[i], old[i], mean[i])
			})
			Store(weights, old...)
			Advance(lineBytes, weights, slopes, means, squares)
		})
	})
}
