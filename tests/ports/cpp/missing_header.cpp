// expect: pass rms_norm
#include <torch/extension.h>

#include <vector>

#include "rows.hpp"

using namespace torch::indexing;
using torch::Tensor;

namespace ops {
class RMSNorm {
    std::vector<double> weight;

  public:
    Tensor as_tensor() const { return torch::from_blob(weight.data()); }
    void forward(std::vector<double> &x) const { scale_row(x, x, weight, x.size(), 1e-6); }
};
}

static Tensor cached = torch::zeros({1});

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &ops::RMSNorm::forward); }

// no driver: its header is missing.
