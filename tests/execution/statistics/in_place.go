package norm

import "math"

func RmsNorm(x [][]float64, weight []float64, eps float64) []float64 {
	rstd := make([]float64, len(x))
	for at, row := range x {
		squares := 0.0
		for _, value := range row {
			squares += value * value
		}
		scale := 1 / math.Sqrt(squares/float64(len(row))+eps)
		for i := range row {
			row[i] *= scale * weight[i]
		}
		rstd[at] = 1.0 * scale
	}
	return rstd
}
