#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "rows.h"

// expect: pass float64 with --op rms_norm --function in_place
double *in_place(double *restrict x, const double weight[], size_t n, double eps) {
    rms_row(x, x, weight, n, eps);
    return x;
}

// expect: pass with --op rms_norm --function tables
double **tables(double **x, const double *weight, int rows, int cols, double eps) {
    double **y = malloc(rows * sizeof *y);
    for (int i = 0; i < rows; i++) rms_row(y[i] = malloc(cols * sizeof **y), x[i], weight, cols, eps);
    return y;
}

// expect: pass with --op rms_norm --function table_out
bool table_out(const double *const x[], double *out[], const double *weight, int m, int n, double eps) {
    for (int i = 0; i < m; i++) rms_row(out[i], x[i], weight, n, eps);
    return true;
}

// expect: pass with --op rms_norm --function variable_length
void variable_length(int p, int q, const double x[p][q], const double w[static q], double (*y)[q], double eps) {
    for (int i = 0; i < p; i++) rms_row(y[i], x[i], w, q, eps);
}

// expect: pass with --op rms_norm --function allocates_out
int allocates_out(const double *x, const double *weight, int rows, int d, double eps, double **out) {
    *out = malloc(sizeof(double) * rows * d);
    for (int i = 0; i < rows; i++) rms_row(*out + i * d, x + i * d, weight, d, eps);
    return 0;
}

// expect: pass with --op rms_norm --function exercise
double **exercise(double **x, int xSize, int *xColSize, double *weight, int weightSize, double epsilon,
                  int *returnSize, int **returnColumnSizes) {
    *returnSize = xSize;
    *returnColumnSizes = xColSize;
    return tables(x, weight, xSize, xColSize[xSize - 1], epsilon);
}

#define MAX_WIDTH 128

// expect: pass with --op rms_norm --function padded_rows --max-width 128
// expect: fail with --op rms_norm --function padded_rows saying --max-width 128
void padded_rows(double x[][MAX_WIDTH], double y[][MAX_WIDTH], double weight[MAX_WIDTH], int rows, int d, double eps) {
    for (int i = 0; i < rows; i++) rms_row(y[i], x[i], weight, d, eps);
}

typedef struct {
    double *data;
    int rows, cols;
} Matrix;

typedef struct layer {
    const char *name;
    double *weight, *rstd;
    const double epsilon;
} *Layer;

// expect: pass with --op rms_norm --function structs
Matrix *structs(Layer layer, const Matrix *input) {
    Matrix *y = malloc(sizeof *y);
    *y = (Matrix){calloc(input->rows * input->cols, sizeof(double)), input->rows, input->cols};
    free(layer->rstd);
    layer->rstd = malloc(input->rows * sizeof(double));
    for (int i = 0, d = y->cols; i < y->rows; i++) {
        layer->rstd[i] = inverse_rms(input->data + i * d, d, layer->epsilon);
        rms_row(y->data + i * d, input->data + i * d, layer->weight, d, layer->epsilon);
    }
    return y;
}

struct parameter {
    double *data, *grad;
    int size;
};

struct block {
    const struct parameter *weight;
    struct block *next;
};

// expect: pass with --op rms_norm --function linked_structs
void linked_structs(struct block *block, struct parameter *x) {
    rms_row(x->data, x->data, block->weight->data, block->weight->size, 1e-6);
}

struct inline_weights {
    double weight[MAX_WIDTH];
    int dim;
};

// expect: pass with --op rms_norm --function inline_array --max-width 128
void inline_array(struct inline_weights weights, double *x) { rms_row(x, x, weights.weight, weights.dim, 1e-6); }

// expect: fail with --op rms_norm --function one_too_many saying wrote past the end of out
void one_too_many(double *out, const double *x, const double *weight, int d, double eps) {
    double scale = inverse_rms(x, d, eps);
    for (int j = 0; j <= d; j++) out[j] = weight[j] * x[j] * scale;
}

// expect: fail with --op rms_norm --function reads_too_far saying nan
void reads_too_far(double *out, const double *x, const double *weight, int d, double eps) {
    double scale = inverse_rms(x, d, eps) + 0 * x[d];
    for (int j = 0; j < d; j++) out[j] = weight[j] * x[j] * scale;
}

// expect: fail input-modified with --op rms_norm --function scales_input
void scales_input(double *out, double *x, const double *weight, int d, double eps) {
    rms_row(x, x, weight, d, eps);
    memcpy(out, x, d * sizeof *x);
}
