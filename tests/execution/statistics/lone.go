package norm

import "math"

func RMSNorm(x, weight []float64, eps float64) float64 {
	sum := 0.0
	for _, v := range x {
		sum += v * v
	}
	scale := 1 / math.Sqrt(sum/float64(len(x))+eps)
	for i, w := range weight {
		x[i] *= scale * w
	}
	rstd := 1.0 * scale
	return rstd
}
