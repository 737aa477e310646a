#include <cmath>
#include <vector>

// Faulty: epsilon is added to the standard deviation, not to the variance.
std::vector<std::vector<double>> layer_norm(const std::vector<std::vector<double>> &x,
                                            const std::vector<double> &gamma,
                                            const std::vector<double> &beta,
                                            double epsilon = 1e-5) {
    std::vector<std::vector<double>> y = x;
    for (std::vector<double> &row : y) {
        const std::size_t d = row.size();
        double mean = 0;
        for (double value : row) mean += value;
        mean /= d;
        double variance = 0;
        for (double value : row) variance += (value - mean) * (value - mean);
        variance /= d;
        const double scale = 1 / (std::sqrt(variance) + epsilon);
        for (std::size_t j = 0; j < d; j++) row[j] = gamma[j] * (row[j] - mean) * scale + beta[j];
    }
    return y;
}
