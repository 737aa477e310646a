public class Lone {
    static double[] rmsNorm(double[][] x, double[] weight, double[][] out, double eps) {
        double[] rstd = new double[x.length];
        for (int r = 0; r < x.length; r++) {
            double sum = 0;
            for (double v : x[r]) sum += v * v;
            double scale = 1 / Math.sqrt(sum / weight.length + eps);
            for (int i = 0; i < weight.length; i++) out[r][i] = x[r][i] * scale * weight[i];
            rstd[r] = 1.0 * scale;
        }
        return rstd;
    }
}
