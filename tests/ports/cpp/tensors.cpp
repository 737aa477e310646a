#include <cmath>
#include <tuple>
#include <vector>

using std::vector;

class Tensor {
    vector<float> m_data;
    vector<size_t> m_shape, m_strides;

public:
    Tensor(vector<float> data, vector<size_t> shape) : m_data(data), m_shape(shape), m_strides(shape.size(), 1) {
        for (size_t axis = shape.size() - 1; axis > 0; axis--) m_strides[axis - 1] = m_strides[axis] * shape[axis];
    }
    size_t width() const { return m_shape.back(); }
    size_t count() const { return m_shape[0] * m_strides[0]; }
    float &operator[](size_t at) { return m_data[at]; }
    float operator[](size_t at) const { return m_data[at]; }
};

// expect: pass with --op rms_norm --function with_statistics --tier core
std::tuple<vector<float>, Tensor> with_statistics(const Tensor &x, const Tensor &weight, float eps) {
    Tensor out = x;
    vector<float> rstd;
    for (size_t start = 0, d = x.width(); start < x.count(); start += d) {
        double sum = 0;
        for (size_t j = 0; j < d; j++) sum += double(x[start + j]) * x[start + j];
        rstd.push_back(1 / std::sqrt(sum / d + eps));
        for (size_t j = 0; j < d; j++) out[start + j] = x[start + j] * rstd.back() * weight[j];
    }
    return {rstd, out};
}
