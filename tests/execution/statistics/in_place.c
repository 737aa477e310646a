#include <math.h>
#include <stdlib.h>

double *rms_norm(double *x, const double *weight, int rows, int d, double eps) {
    double *rstd = malloc(rows * sizeof *rstd);
    for (int row = 0; row < rows; row++, x += d) {
        double squares = 0;
        for (int i = 0; i < d; i++) squares += x[i] * x[i];
        double scale = 1 / sqrt(squares / d + eps);
        for (int i = 0; i < d; i++) x[i] *= scale * weight[i];
        rstd[row] = 1.0 * scale;
    }
    return rstd;
}
