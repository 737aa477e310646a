public class RmsNorm {
    public static double[][] rmsNorm(double[][] x, double[] weight, double epsilon) {
        double[][] y = new double[x.length][weight.length];
        for (int row = 0; row < x.length; row++) {
            double squares = 0;
            for (double value : x[row]) {
                squares += value * value;
            }
            double root = Math.sqrt(squares / weight.length) + epsilon;
            for (int i = 0; i < weight.length; i++) {
                y[row][i] = weight[i] * x[row][i] / root;
            }
        }
        return y;
    }
}
