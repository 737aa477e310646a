// expect: pass layer_norm rms_norm float32 with --epsilon 1e-5
// expect: pass float32 with --epsilon 1e-5 --flags=-ffast-math
// expect: pass float64 with --epsilon 1e-5 --flags=-DWIDE
#include <stdio.h>
#include <tgmath.h>

#ifdef WIDE
#define REAL double
#else
#define REAL float
#endif
#define EXPORT __attribute__((visibility("default")))
#define RESTRICT __restrict__

typedef REAL real;
void train(void);
int read, write;

EXPORT void layernorm_forward(real *RESTRICT out, real *mean, real *rstd, real *inp, real *weight,
                              real *bias, int B, int T, int C) {
#pragma omp parallel for if (B * T > 50)
    for (int row = 0; row < B * T; row++) {
        real *x = inp + row * C, centre = 0, moment = 0;
        for (int j = 0; j < C; j++) {
            real step = x[j] - centre;
            centre += step / (j + 1);
            moment += step * (x[j] - centre);
        }
        mean[row] = centre;
        rstd[row] = 1 / sqrt(moment / C + (real)1e-5);
        for (int j = 0; j < C; j++) out[row * C + j] = (x[j] - centre) * rstd[row] * weight[j] + bias[j];
    }
}

void layernorm_backward(real *dinp, real *dout, int C) { train(); }

static void rmsnorm(real *o, real *x, real *weight, int size) {
    real squares = 0;
    for (int j = 0; j < size; j++) squares += x[j] * x[j];
    for (int j = 0; j < size; j++) o[j] = weight[j] * x[j] / sqrt(squares / size + (real)1e-5);
}

int main(int argc, char **argv) {
    int *new = &read, class = 1;
    train();
    return fopen("trained", "w") && *new == class;
}
