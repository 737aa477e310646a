// expect: pass layer_norm float64
#include <cmath>
#include <cstdlib>
#include <vector>

static double half;
static bool fill_constants() { return (half = 0.5); }
static bool filled = fill_constants();

struct Trainer {
    Trainer() { std::abort(); }
};
static Trainer trainer;

void layerNorm(std::vector<double> &x, const std::vector<double> &gamma, const std::vector<double> &beta, double eps) {
    const double d = gamma.size();
    double mean = 0, variance = 0;
    for (double value : x) mean += value / d;
    for (double value : x) variance += (value - mean) * (value - mean) / d;
    for (std::size_t j = 0; j < d; j++) x[j] = gamma[j] * (x[j] - mean) / std::pow(variance + eps, half) + beta[j];
}

int main() { std::abort(); }

// no driver: a global's constructor ends the program.
