#include <math.h>
#include <stddef.h>

void rms_norm(double *out, const double *x, const double *weight, size_t d, double epsilon) {
    double squares = 0;
    for (size_t j = 0; j < d; j++) squares += x[j] * x[j];
    const double scale = 1 / sqrt(squares / d + epsilon);
    for (size_t j = 0; j < d; j++) out[j] = weight[j] * x[j] * scale;
}
