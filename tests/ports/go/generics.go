// expect: pass rms_norm layer_norm float64
// expect: pass rms_norm layer_norm float32 with --dtype float32

package generics

import "math"

type Float interface{ ~float32 | ~float64 }

func RMSNorm[S ~[]T, T Float](x, weight S, eps T) S {
	var squares T
	for _, value := range x {
		squares += value * value
	}
	scale := 1 / T(math.Sqrt(float64(squares/T(len(x))+eps)))
	y := make(S, len(x))
	for j := range x {
		y[j] = x[j] * scale * weight[j]
	}
	return y
}

type LayerNorm[F float32 | float64] struct {
	gamma, beta []F
	eps         F
}

func NewLayerNorm[T exact](gamma, beta []T, eps T) LayerNorm[T] {
	return LayerNorm[T]{gamma, beta, eps}
}

type exact interface{ float32 | float64 }

func (n LayerNorm[T]) Forward(x []T) []T {
	var sum T
	for _, value := range x {
		sum += value
	}
	centred := make([]T, len(x))
	for j := range x {
		centred[j] = x[j] - sum/T(len(x))
	}
	y := RMSNorm(centred, n.gamma, n.eps)
	for j := range y {
		y[j] += n.beta[j]
	}
	return y
}
