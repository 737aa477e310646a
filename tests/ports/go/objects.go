// expect: pass rms_norm layer_norm float32 float64

package objects

import (
	"math"
	"sync"

	"example.com/checkpoints/v2"
)

type Tensor struct {
	Data  []float32
	Grad  []float32
	shape []int
}

type Parameter struct{ Value, Grad *Tensor }

type RMSNorm struct {
	mu        sync.Mutex
	weight    *Parameter
	lastInput *Tensor
	eps       float32
}

func LoadRMSNorm(file *checkpoints.File) *RMSNorm {
	return file.Layer()
}

func (n *RMSNorm) Forward(x *Tensor) (*Tensor, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lastInput = x
	width := x.shape[len(x.shape)-1]
	y := &Tensor{Data: make([]float32, len(x.Data)), shape: x.shape}
	for start := 0; start < len(x.Data); start += width {
		var squares float32
		for _, value := range x.Data[start : start+width] {
			squares += value * value
		}
		root := float32(math.Sqrt(float64(squares/float32(width) + n.eps)))
		for j, gain := range n.weight.Value.Data {
			y.Data[start+j] = x.Data[start+j] / root * gain
		}
	}
	return y, nil
}

type Matrix struct {
	Rows, Cols, Stride int
	Data               []float64
}

type Config struct {
	HiddenSize int
	Eps        float64
	Name       string
}

type LayerNorm struct {
	gamma, beta []float64
	config      Config
}

func NewLayerNorm(config Config) (*LayerNorm, error) {
	n := &LayerNorm{config: config}
	n.gamma = make([]float64, config.HiddenSize)
	n.beta = make([]float64, len(n.gamma))
	return n, nil
}

func (n *LayerNorm) Forward(x Matrix) {
	for i := 0; i < x.Rows; i++ {
		row := x.Data[i*x.Stride:][:x.Cols]
		var mean, squares float64
		for j, value := range row {
			step := value - mean
			mean += step / float64(j+1)
			squares += step * (value - mean)
		}
		for j := range row {
			row[j] = (row[j]-mean)/math.Sqrt(squares/float64(x.Cols)+n.config.Eps)*n.gamma[j] + n.beta[j]
		}
	}
}

// no driver: an import is missing.
