// expect: pass rms_norm float64

package norm

import (
	"math"

	"example.com/model/internal/sums"
)

func RMSNorm(x, weight []float64, rows, cols int, eps float64) {
	for i := 0; i < rows; i++ {
		row := x[i*cols : (i+1)*cols]
		root := math.Sqrt(sums.Kahan(row)/float64(cols) + eps)
		for j := range row {
			row[j] *= weight[j] / root
		}
	}
}
