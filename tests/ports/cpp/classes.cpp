// Each namespace holds one right port.
#include <memory>
#include <vector>

#include "rows.hpp"

using namespace std;

namespace exercise {
class Solution {
  public:
    vector<vector<double>> rmsNorm(vector<vector<double>> &x, vector<double> &weight, double epsilon) {
        for (auto &row : x) scale_row(row, row, weight, row.size(), epsilon);
        return x;
    }
};
}

namespace private_weights {
class RMSNorm {
    int dim_ = 0;
    float eps_ = 0;
    vector<float> weight_;

  public:
    RMSNorm() = default;
    explicit RMSNorm(int dim, float eps = 1e-6f);
    vector<float> forward(const vector<float> &x) const;
};
RMSNorm::RMSNorm(int dim, float eps) : dim_(dim), eps_(eps), weight_(dim, 1) {}
vector<float> RMSNorm::forward(const vector<float> &x) const {
    vector<float> y(dim_);
    scale_row(y, x, weight_, dim_, eps_);
    return y;
}
}

namespace class_template {
template <class T = float> class RmsNorm {
  public:
    using Row = vector<T>;
    RmsNorm(const Row &weight, T eps) : weight(weight), eps(eps) {}
    Row operator()(Row x) const;

  private:
    const Row &weight;
    const T eps;
};
template <class U> typename RmsNorm<U>::Row RmsNorm<U>::operator()(Row x) const {
    scale_row(x, x, weight, x.size(), eps);
    return x;
}
}

namespace raw_pointers {
struct RMSNorm {
    RMSNorm(size_t size) : gamma(new double[size]), size(size) {}
    ~RMSNorm() { delete[] gamma; }
    void forward(const double *input, double *output) { scale_row(output, input, gamma, size, 1e-6); }
    double *gamma;
    size_t size;
};
}

namespace aggregate {
struct RMSNorm {
    const double *weight;
    int dim;
    double eps = 1e-6;
    void apply(double *x) const { scale_row(x, x, weight, dim, eps); }
};
}

namespace set_up_later {
struct Base { vector<double> weight; };
struct RMSNorm : Base {
    vector<double> kept;
    void init(int dim) { kept.resize(dim); }
    const vector<double> &forward(const vector<double> &x) {
        scale_row(kept, x, weight, kept.size(), 1e-6);
        return kept;
    }
};
}

namespace matrix_fields {
struct Matrix {
    Matrix(size_t rows, size_t cols) : rows(rows), cols(cols), data(rows * cols) {}
    size_t rows, cols;
    vector<double> data;
};
class RMSNorm {
    Matrix gamma;

  public:
    RMSNorm(size_t dim) : gamma(1, dim) {}
    Matrix forward(const Matrix &x) {
        Matrix y(x.rows, x.cols);
        for (size_t at = 0; at < x.data.size(); at += x.cols)
            scale_row(&y.data[at], &x.data[at], gamma.data, x.cols, 1e-6);
        return y;
    }
};
}

namespace static_member {
struct Ops {
    static void rms_norm(double *x, const double *w, int n, double eps = 1e-6);
    virtual void abstract() = 0;
};
void Ops::rms_norm(double *x, const double *w, int n, double eps) { scale_row(x, x, w, n, eps); }
}

namespace tensors {
class Tensor {
  public:
    explicit Tensor(const vector<int> &shape, float fill = 0) : shape_(shape) {
        for (int axis : shape) count_ *= axis;
        data_.assign(count_, fill);
    }
    size_t count() const { return count_; }
    size_t width() const { return shape_.back(); }
    float *at(size_t index) const { return const_cast<float *>(&data_[index]); }

  private:
    vector<int> shape_;
    vector<float> data_, grad_;
    size_t count_ = 1;
};
struct RMSNorm {
    Tensor weight;
    RMSNorm(int dim) : weight({1, dim}, 1) {}
    Tensor forward(Tensor x) {
        for (size_t at = 0; at < x.count(); at += x.width()) scale_row(x.at(at), x.at(at), weight.at(0), x.width(), 1e-6);
        return x;
    }
};
}

namespace plain_tensors {
struct Tensor {
    vector<double> data;
    vector<size_t> shape;
};
void rms_norm(const Tensor &x, const Tensor &weight, Tensor *out, double eps) {
    for (size_t at = 0, d = x.shape.back(); at < x.data.size(); at += d)
        scale_row(&out->data[at], &x.data[at], weight.data, d, eps);
}
}
