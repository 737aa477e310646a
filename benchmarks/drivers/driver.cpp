// Reads rows, width, epsilon, x, gamma and beta as text, and prints the port's output.
#include <cstdio>

#include "layer_norm.cpp"

static std::vector<double> read_row(int width) {
    std::vector<double> row(width);
    for (double &value : row) std::scanf("%lf", &value);
    return row;
}

int main() {
    int rows, width;
    double epsilon;
    std::scanf("%d %d %lf", &rows, &width, &epsilon);
    std::vector<std::vector<double>> x;
    while (rows--) x.push_back(read_row(width));
    const std::vector<double> gamma = read_row(width), beta = read_row(width);
    for (const auto &row : layer_norm(x, gamma, beta, epsilon))
        for (double value : row) std::printf("%.17g\n", value);
}
