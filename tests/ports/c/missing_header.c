// expect: pass with --function rms_norm
// expect: error build with --op rms_norm --function accelerated saying Not found: vendor/blas.h
#include <vendor/blas.h>

#include "../nowhere/tokenizer.h"
#include "rows.h"

static Tokenizer *tokenizer;

void rms_norm(double *out, const double *x, const double *weight, int d, double eps) {
    rms_row(out, x, weight, d, eps);
}

void accelerated(double *out, const double *x, const double *weight, int d, double eps) {
    double scale = 1 / sqrt(blas_dot(x, x, d) / d + eps);
    for (int j = 0; j < d; j++) out[j] = weight[j] * x[j] * scale;
}

int main(void) { return encode(tokenizer, PROMPT); }

// no driver: its headers are missing.
