//go:build ignore

// A whole program, with imports that are not here.
// expect: fail epsilon-value
// expect: pass rms_norm float32 with --epsilon 1e-5 saying left out

package main

import (
	_ "embed"
	"log"
	"math"
	"os"

	"example.com/go-tokenizer"
	_ "example.com/profiler"
)

//go:embed absent.bin
var checkpoint []byte

var (
	weight  = load("weights.bin")
	epsilon float32
)

func load(name string) []float32 {
	log.Println("reading", name)
	return tokenizer.Decode(checkpoint)
}

func configure() { epsilon = 1e-5 }

func init() { configure() }

func init() {
	log.Println(epsilon)
	rmsnorm(nil, nil, nil)
}

func rmsnorm(o, x, weight Row) {
	os := float32(math.Sqrt(float64(dot(x, x)/x.Width() + epsilon)))
	for j := range o {
		o[j] = weight[j] * x[j] / os
	}
}

func main() {
	os.WriteFile("trained.bin", tokenizer.Encode(checkpoint), 0o666)
}

// no driver: its imports are missing.
