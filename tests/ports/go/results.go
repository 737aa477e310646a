// expect: pass with --op rms_norm --function twoArrays --tier core
// expect: pass with --op rms_norm --function Keeper.Forward --tier core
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

type Keeper struct {
	weight, output []float64
	eps            float64
}

func (keeper *Keeper) Forward(x []float64) {
	keeper.output = twoArrays(x, keeper.weight, keeper.eps).Output
}
