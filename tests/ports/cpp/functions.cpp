// Each namespace holds one right port.
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <valarray>
#include <vector>

#include "rows.hpp"

using std::vector;
template <class T> using Rows = vector<vector<T>>;
typedef vector<double> Row;

namespace in_place {
void rms_norm(Rows<double> &x, const Row &weight, double eps = 1e-6) {
    for (auto &row : x) scale_row(row, row, weight, row.size(), eps);
}
}

namespace appended {
void rms_norm(const Row &x, const Row &weight, Row *out, const double &eps) {
    for (double value : x) out->push_back(value);
    scale_row(*out, x, weight, x.size(), eps);
}
}

namespace three::deep {
vector<Rows<float>> rms_norm(vector<Rows<float>> x, vector<float> weight, float eps, bool verbose = false) {
    for (auto &rows : x)
        for (auto &row : rows) scale_row(row, row, weight, row.size(), eps);
    return x;
}
}

namespace spans {
std::span<double> rms_norm(std::span<double> x, std::span<const double> weight, double eps) {
    scale_row(x, x, weight, x.size(), eps);
    return x;
}
}

namespace valarrays {
auto rms_norm(const std::valarray<double> &x, const std::valarray<double> &weight, double eps) -> std::valarray<double> {
    return weight * x / std::sqrt((x * x).sum() / x.size() + eps);
}
}

namespace owned {
std::unique_ptr<double[]> rms_norm(const std::unique_ptr<double[]> &x, const double *weight, std::size_t n, double eps) {
    auto y = std::make_unique<double[]>(n);
    scale_row(y, x, weight, n, eps);
    return y;
}
}

namespace tables {
extern "C" double **rms_norm(const double *const *x, const double *weight, int rows, int cols, double eps) {
    double **y = new double *[rows];
    for (int i = 0; i < rows; i++) scale_row(y[i] = new double[cols], x[i], weight, cols, eps);
    return y;
}
}

namespace wrapped {
std::optional<std::tuple<double, Row>> rms_norm(const Row &x, const std::optional<Row> &weight, double eps) {
    Row y(x.size());
    const Row ones(x.size(), 1);
    scale_row(y, x, weight ? *weight : ones, x.size(), eps);
    return std::tuple(0.0, y);
}
}

namespace result_struct {
struct Result { Row normalized, output; };
struct Options { double eps = 1e-6; int threads = 1; };
Result rms_norm(const Row &x, const Row &weight, const Options &options = {}) {
    Result result{x, x};
    scale_row(result.output, x, weight, x.size(), options.eps);
    return result;
}
}

namespace statistic {
namespace {
[[nodiscard]] static int rms_norm(const float *x, const float *g, float *y, float &rms, int d, float eps) noexcept {
    double squares = 0;
    for (int i = 0; i < d; i++) squares += double(x[i]) * x[i];
    rms = std::sqrt(squares / d + eps);
    scale_row(y, x, g, d, eps);
    return 0;
}
}
}

namespace generic_element {
template <typename T, typename Sum, int Unroll = 4>
auto rms_norm(const Rows<T> &x, const vector<T> &weight, T eps = T(1e-6)) {
    auto y = x;
    for (auto &row : y) scale_row(row, row, weight, row.size(), Sum(eps));
    return std::make_pair(y, 0);
}
}

namespace generic_container {
template <class Matrix, class Vector>
Matrix rms_norm(Matrix x, const Vector &weight, typename Vector::value_type eps) {
    for (auto &row : x) scale_row(row, row, weight, row.size(), eps);
    return x;
}
}

namespace abbreviated {
auto rms_norm(auto &x, const auto &weight, auto eps) {
    scale_row(x, x, weight, x.size(), eps);
}
}

namespace declared_first {
Row rms_norm(const Row &, double = 1e-6, const Row & = {});
Row rms_norm(const Row &x, double eps, const Row &weight) {
    Row y = x;
    scale_row(y, x, weight, x.size(), eps);
    return y;
}
}

namespace own_matrix {
class Matrix {
  public:
    Matrix(int rows, int cols) : rows_(rows), cols_(cols), data_(new double[rows * cols]) {}
    Matrix(const Matrix &) = delete;
    ~Matrix() { delete[] data_; }
    double *operator[](int i) const { return data_ + i * cols_; }
    int rows() const { return rows_; }
    int cols() const { return cols_; }

  private:
    int rows_, cols_;
    double *data_;
};
void rms_norm(const Matrix &x, const Matrix &weight, Matrix &out, double eps) {
    for (int i = 0; i < x.rows(); i++) scale_row(out[i], x[i], weight[0], x.cols(), eps);
}
}

namespace lambda {
const auto rms_norm = [](Row x, const Row &weight, double eps) {
    scale_row(x, x, weight, x.size(), eps);
    return x;
};
}

namespace constrained {
template <class T>
typename std::enable_if<(sizeof(T) > 2), vector<T>>::type rms_norm(vector<T> x, const vector<T> &weight, T eps) {
    scale_row(x, x, weight, x.size(), eps);
    return x;
}
}
