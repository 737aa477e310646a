package sums

// Kahan adds up the squares, and carries the rounding error along.
func Kahan(x []float64) (sum float64) {
	lost := 0.0
	for _, value := range x {
		term := value*value - lost
		next := sum + term
		sum, lost = next, next-sum-term
	}
	return sum
}
