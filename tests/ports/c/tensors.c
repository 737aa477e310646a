#include <math.h>
#include <stdlib.h>
#include <string.h>

static void scale_rows(float *out, const float *x, const float *weight, size_t count, int d, float eps) {
    for (size_t start = 0; start < count; start += d) {
        double sum = 0;
        for (int j = 0; j < d; j++) sum += (double)x[start + j] * x[start + j];
        for (int j = 0; j < d; j++) out[start + j] = x[start + j] / sqrt(sum / d + eps) * weight[j];
    }
}

typedef struct {
    float *data, *grad;
    int shape[4], ndim;
    size_t size;
} Fixed;

// expect: pass with --op rms_norm --function into_tensor --tier core
void into_tensor(Fixed *out, const Fixed *x, const Fixed *weight, float eps) {
    scale_rows(out->data, x->data, weight->data, x->size, x->shape[x->ndim - 1], eps);
}

typedef struct {
    float *values;
    long *dims, *strides;
    int rank;
} Strided;

static Strided *like(const Strided *x) {
    Strided *made = malloc(sizeof *made);
    *made = *x;
    made->values = malloc(x->dims[0] * x->strides[0] * sizeof(float));
    return made;
}

// expect: pass with --op rms_norm --function new_tensor --tier core
Strided *new_tensor(const Strided *x, const Strided *weight, float eps) {
    Strided *out = like(x);
    scale_rows(out->values, x->values, weight->values, x->dims[0] * x->strides[0], weight->dims[0], eps);
    return out;
}

// expect: fail with --op rms_norm --function flattens --tier core saying gave shape
Strided *flattens(const Strided *x, const Strided *weight, float eps) {
    static long count;
    Strided *out = new_tensor(x, weight, eps);
    count = x->dims[0] * x->strides[0];
    out->dims = &count;
    out->rank = 1;
    return out;
}
