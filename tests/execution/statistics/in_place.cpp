#include <cmath>
#include <vector>

std::vector<double> rms_norm(std::vector<std::vector<double>> &x, const std::vector<double> &weight,
                             double eps) {
    std::vector<double> rstd;
    for (auto &row : x) {
        double squares = 0;
        for (double value : row) squares += value * value;
        double scale = 1 / std::sqrt(squares / row.size() + eps);
        for (size_t i = 0; i < row.size(); i++) row[i] *= scale * weight[i];
        rstd.push_back(1.0 * scale);
    }
    return rstd;
}
