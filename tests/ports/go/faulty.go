// expect: fail epsilon-outside-root with --function rmsNorm
// expect: fail input-modified with --function rmsNormScratch
// expect: fail with --function rmsNormBlocks saying faulty.go:45: runtime error: slice bounds
// expect: fail with --function rmsNormFallible saying returned the error: too wide
// expect: error bind with --function RMSNorm saying can be set for weight
// expect: error build with --function rmsNormFast saying go mod download

package faulty

import (
	"errors"
	"math"

	"example.com/vek"
)

func root(x []float64, eps float64) float64 {
	squares := 0.0
	for _, value := range x {
		squares += value * value
	}
	return math.Sqrt(squares/float64(len(x)) + eps)
}

func scale(x, weight []float64, by float64) []float64 {
	for j := range x {
		x[j] *= weight[j] / by
	}
	return x
}

func rmsNorm(x, weight []float64, eps float64) {
	scale(x, weight, root(x, 0)+eps)
}

func rmsNormScratch(out, x, weight []float64, eps float64) {
	copy(out, scale(x, weight, root(x, eps)))
}

// It reslices into capacity that a slice from make does not have.
func rmsNormBlocks(x, weight []float64, eps float64) {
	by := root(x, eps)
	for j := 0; j < len(x); j += 4 {
		end := j + 4
		scale(x[j:end], weight[j:end], by)
	}
}

func rmsNormFallible(x, weight []float64, eps float64) error {
	if len(x) > 100 {
		return errors.New("too wide")
	}
	scale(x, weight, root(x, eps))
	return nil
}

type RMSNorm struct{ weight, halves []float64 }

func NewRMSNorm(dim int) *RMSNorm {
	n := &RMSNorm{weight: make([]float64, dim), halves: make([]float64, dim)}
	for j := range n.weight {
		n.halves[j] = n.weight[j] / 2
	}
	return n
}

func (n *RMSNorm) Forward(x []float64) {
	scale(x, n.halves, root(x, 1e-6)/2)
}

func rmsNormFast(x, weight []float64, eps float64) {
	scale(x, weight, math.Sqrt(vek.Dot(x, x)/float64(len(x))+eps))
}
