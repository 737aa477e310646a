#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int d, verbose;
static double configured_eps, early_eps, forgotten_eps;
static double *squares = NULL;

static void scale(double *x, const double *weight, int d, double eps) {
    double sum = 0;
    for (int j = 0; j < d; j++) sum += x[j] * x[j];
    for (int j = 0; j < d; j++) x[j] *= weight[j] / sqrt(sum / d + eps);
}

__attribute__((constructor)) static void start(void) { early_eps = 1e-6; }

// expect: pass with --op rms_norm --function set_at_start --tier core
void set_at_start(double *x, const double *weight, int d) {
    if (verbose > 1) printf("%d\n", d);
    scale(x, weight, d, early_eps);
}

// expect: error load with --op rms_norm --function set_by_main saying configured_eps, which only main sets
void set_by_main(double *x, const double *weight, int d) { scale(x, weight, d, configured_eps); }

// expect: error load with --op rms_norm --function allocated_elsewhere saying only allocate sets
void allocated_elsewhere(double *x, const double *weight, int d, double eps) {
    squares[0] = x[0] * x[0];
    scale(x, weight, d, eps);
}

// expect: fail epsilon-missing with --op rms_norm --function never_set
void never_set(double *x, const double *weight, int d) { scale(x, weight, d, forgotten_eps); }

static void allocate(void) { squares = malloc(d * sizeof *squares); }

int main(void) {
    if (scanf("%d %d %lf", &d, &verbose, &configured_eps) == 3) allocate();
    early_eps = configured_eps;
}
