#include <array>
#include <vector>

#include "rows.hpp"

#define int long long
#define data payload

// expect: pass with --op rms_norm --function fixed --max-width 64 --width-multiple 64
// expect: error bind with --op rms_norm --function fixed saying --max-width
template <class T, std::size_t N> std::array<T, N> fixed(const std::array<T, N> &x, const std::array<T, N> &weight, T eps) {
    std::array<T, N> y;
    scale_row(y, x, weight, N, eps);
    return y;
}

// expect: error bind with --function RMSNorm.forward saying no parameter or field that can be set
class RMSNorm {
    std::vector<double> weight, folded;

  public:
    RMSNorm(int d) : weight(d, 1), folded(weight) {}
    void forward(std::vector<double> &x) { scale_row(x, x, folded, x.size(), 1e-6); }
};

// expect: fail with --op rms_norm --function one_too_many saying wrote past the end of x
std::vector<double> one_too_many(std::vector<double> x, const std::vector<double> &weight, double eps) {
    scale_row(x, x, weight, x.size(), eps);
    x[x.size()] = 0;
    return x;
}

// expect: fail with --op rms_norm --function on_a_copy saying returned nothing
void on_a_copy(std::vector<double> x, const std::vector<double> &weight, double eps) {
    scale_row(x, x, weight, x.size(), eps);
}

// expect: fail epsilon-value with --function IgnoresEpsilon.forward --op rms_norm
struct IgnoresEpsilon {
    static constexpr double usual = 1e-6;
    std::vector<double> weight;
    double eps;
    IgnoresEpsilon(int d, double a = usual) : weight(d), eps(a) {}
    void forward(std::vector<double> &x) { scale_row(x, x, weight, x.size(), usual); }
};

signed main() {}
