//go:build !plan9

package main

type Row []float32

func (r Row) Width() float32 { return float32(len(r)) }

func dot(a, b Row) (sum float32) {
	for j := range a {
		sum += a[j] * b[j]
	}
	return sum
}
