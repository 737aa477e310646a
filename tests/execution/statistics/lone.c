#include <math.h>

double rms_norm(double *out, const double *x, const double *weight, int d, double eps) {
    double sum = 0;
    for (int i = 0; i < d; i++) sum += x[i] * x[i];
    double scale = 1 / sqrt(sum / d + eps);
    for (int i = 0; i < d; i++) out[i] = x[i] * scale * weight[i];
    double rstd = 1.0 * scale;
    return rstd;
}
