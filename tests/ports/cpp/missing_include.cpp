// expect: error build saying missing_include.cpp:7
#include <vector>

void rms_norm(std::vector<double> &x, const std::vector<double> &weight, double eps) {
    double squares = 0;
    for (double value : x) squares += value * value;
    for (unsigned j = 0; j < x.size(); j++) x[j] *= weight[j] / std::sqrt(squares / x.size() + eps);
}
