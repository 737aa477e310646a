#pragma once
#include <cmath>
#include <cstddef>

template <class Out, class In, class Weight>
void scale_row(Out &&y, const In &x, const Weight &weight, std::size_t d, double epsilon) {
    double squares = 0;
    for (std::size_t j = 0; j < d; j++) squares += double(x[j]) * x[j];
    for (std::size_t j = 0; j < d; j++) y[j] = weight[j] * (x[j] / std::sqrt(squares / d + epsilon));
}
