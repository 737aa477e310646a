// expect: pass rms_norm float64

package cgo

// #cgo LDFLAGS: -lm
// #include <math.h>
import "C"

func rmsNorm(x, weight []float64, eps float64) {
	squares := 0.0
	for _, value := range x {
		squares += value * value
	}
	root := float64(C.sqrt(C.double(squares/float64(len(x)) + eps)))
	for j := range x {
		x[j] *= weight[j] / root
	}
}
