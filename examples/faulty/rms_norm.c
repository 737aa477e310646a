#include <math.h>

// Faulty: the unrolled sum leaves out the last d % 4 values.
void rms_norm(float *out, const float *x, const float *weight, int d, float epsilon) {
    float squares = 0;
    for (int j = 0; j + 4 <= d; j += 4)
        squares += x[j] * x[j] + x[j + 1] * x[j + 1] + x[j + 2] * x[j + 2] + x[j + 3] * x[j + 3];
    const float scale = 1 / sqrtf(squares / d + epsilon);
    for (int j = 0; j < d; j++) out[j] = weight[j] * x[j] * scale;
}
