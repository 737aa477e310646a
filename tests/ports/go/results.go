// expect: pass with --op rms_norm --function twoArrays --tier core
// expect: pass with --op rms_norm --function Keeper.Forward --tier core
// expect: pass with --op rms_norm --function fixedShape --tier core
package results

import "math"

type Stages struct{ Normalized, Output []float64 }

func twoArrays(x, weight []float64, eps float64) Stages {
	sum := 0.0
	for _, value := range x {
		sum += value * value
	}
	var stages Stages
	for j, value := range x {
		unit := value / math.Sqrt(sum/float64(len(x))+eps)
		stages.Normalized = append(stages.Normalized, unit)
		stages.Output = append(stages.Output, unit*weight[j])
	}
	return stages
}

type Grid struct {
	Data  []float64
	Shape [2]int
}

func fixedShape(x Grid, weight []float64, eps float64) Grid {
	out := Grid{Shape: x.Shape}
	for row, d := 0, x.Shape[1]; row < x.Shape[0]; row++ {
		out.Data = append(out.Data, twoArrays(x.Data[row*d:][:d], weight, eps).Output...)
	}
	return out
}

type Keeper struct {
	weight, output []float64
	eps            float64
}

func (keeper *Keeper) Forward(x []float64) {
	keeper.output = twoArrays(x, keeper.weight, keeper.eps).Output
}
