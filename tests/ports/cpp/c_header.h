// expect: pass rms_norm float64
#ifndef C_HEADER_H
#define C_HEADER_H
#include <math.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

static inline double *rms_norm(int d, const double x[d], const double weight[d], double eps) {
    double *y = malloc(d * sizeof *y), squares = 0;
    for (int j = 0; j < d; j++) squares += x[j] * x[j];
    for (int j = 0; j < d; j++) y[j] = weight[j] * x[j] / sqrt(squares / d + eps);
    return y;
}

#ifdef __cplusplus
}
#endif
#endif
