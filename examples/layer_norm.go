package norm

import "math"

// LayerNorm gives each row of x zero mean and unit variance, then scales and shifts it.
func LayerNorm(x [][]float64, gamma, beta []float64, epsilon float64) [][]float64 {
	y := make([][]float64, len(x))
	for i, row := range x {
		width := float64(len(row))
		var sum, squares float64
		for _, value := range row {
			sum += value
		}
		mean := sum / width
		for _, value := range row {
			squares += (value - mean) * (value - mean)
		}
		root := math.Sqrt(squares/width + epsilon)
		y[i] = make([]float64, len(row))
		for j, value := range row {
			y[i][j] = gamma[j]*(value-mean)/root + beta[j]
		}
	}
	return y
}
