#include <cmath>
#include <vector>

// Faulty: epsilon is added to the standard deviation, not to the variance.
std::vector<double> layer_norm(std::vector<double> x, const std::vector<double> &gamma,
                               const std::vector<double> &beta, double epsilon) {
    double mean = 0, variance = 0;
    for (double value : x) mean += value;
    mean /= x.size();
    for (double value : x) variance += (value - mean) * (value - mean);
    const double deviation = std::sqrt(variance / x.size()) + epsilon;
    for (std::size_t j = 0; j < x.size(); j++) x[j] = gamma[j] * (x[j] - mean) / deviation + beta[j];
    return x;
}
