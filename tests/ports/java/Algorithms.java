// expect: pass layer_norm rms_norm float64
// expect: fail one-pass-variance with --function Faulty.onePass --op layer_norm
// expect: fail tail with --function Faulty.unrolled --op rms_norm
// expect: fail with --function Faulty.overruns --op rms_norm saying Algorithms.java:
import java.util.Arrays;

class Solution {
    /** Welford's update, on one row. */
    public double[] layerNorm(double row[], double[] beta, double[] gamma, double eps) {
        double mean = 0, spread = 0;
        for (int i = 0; i < row.length; i++) {
            double step = row[i] - mean;
            mean += step / (i + 1);
            spread += step * (row[i] - mean);
        }
        double centre = mean, root = Math.sqrt(spread / row.length + eps);
        double[] y = new double[row.length];
        Arrays.setAll(y, i -> (row[i] - centre) / root * gamma[i] + beta[i]);
        return y;
    }

    private static double[][][] rmsNorm(double[][][] x, double[] weight, Double epsilon) {
        for (double[][] sequence : x) {
            for (double[] row : sequence) {
                double mean = Arrays.stream(row).map(v -> v * v).average().orElseThrow();
                Arrays.setAll(row, i -> row[i] * weight[i] / Math.sqrt(mean + epsilon));
            }
        }
        return x;
    }
}

interface Faulty {
    static void onePass(double[] x, double[] gamma, double[] beta, double eps) {
        double sum = 0, squares = 0;
        for (double value : x) {
            sum += value;
            squares += value * value;
        }
        double mean = sum / x.length, variance = squares / x.length - mean * mean;
        for (int i = 0; i < x.length; i++) {
            x[i] = gamma[i] * (x[i] - mean) / Math.sqrt(Math.max(variance, 0) + eps) + beta[i];
        }
    }

    static void unrolled(double[] out, double[] x, double[] weight, double eps) {
        double squares = 0;
        for (double value : x) squares += value * value;
        for (int i = 0; i < x.length / 4 * 4; i++) {
            out[i] = weight[i] * x[i] / Math.sqrt(squares / x.length + eps);
        }
    }

    static void overruns(double[] out, double[] x, double[] weight, double eps) {
        for (int i = 0; i <= x.length; i++) out[i] = 0;
    }
}
