#include <math.h>

static inline double inverse_rms(const double *x, int d, double epsilon) {
    double squares = 0;
    for (int j = 0; j < d; j++) squares += x[j] * x[j];
    return 1 / sqrt(squares / d + epsilon);
}

static inline void rms_row(double *y, const double *x, const double *weight, int d, double epsilon) {
    double scale = inverse_rms(x, d, epsilon);
    for (int j = 0; j < d; j++) y[j] = weight[j] * x[j] * scale;
}
