class InPlace {
    static double[] rmsNorm(double[] x, double[] weight, int rows, int d, double eps) {
        double[] rstd = new double[rows];
        for (int row = 0; row < rows; row++) {
            double squares = 0;
            for (int i = 0; i < d; i++) squares += x[row * d + i] * x[row * d + i];
            double scale = 1 / Math.sqrt(squares / d + eps);
            for (int i = 0; i < d; i++) x[row * d + i] *= scale * weight[i];
            rstd[row] = 1.0 * scale;
        }
        return rstd;
    }
}
