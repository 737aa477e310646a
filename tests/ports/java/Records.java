// expect: pass rms_norm float64 with --function Norm --op rms_norm --tier core
// expect: pass with --function configured --op rms_norm --tier core
// expect: pass with --function withOptions --op rms_norm --tier core
// expect: fail epsilon-value with --function withWrongOptions --op rms_norm
// expect: pass with --function onMatrix --op rms_norm --tier core
// expect: pass with --function intoMatrix --op rms_norm --tier core
public class Records {
    record Result(double[] rstd, double[] output) {}

    record Config(int layers, String name, double rmsNormEps) {}

    record Norm(double[] weight, double eps) {
        Norm {
            weight = weight.clone();
        }

        Result forward(double[] x) {
            double squares = 0;
            for (double value : x) squares += value * value;
            double rstd = 1 / Math.sqrt(squares / x.length + eps);
            double[] y = new double[x.length];
            for (int i = 0; i < y.length; i++) y[i] = x[i] * rstd * weight[i];
            return new Result(new double[] {rstd}, y);
        }
    }

    static class Options {
        boolean verbose;
        double eps = 1e-6;
    }

    static class WrongOptions {
        double eps = 1e-5;
    }

    static class Matrix {
        final int rows, cols;
        private final double[][] data;

        Matrix(int rows, int cols) {
            this(new double[rows][cols]);
        }

        Matrix(double[][] values) {
            rows = values.length;
            cols = values[0].length;
            data = values.clone();
        }
    }

    static double[] configured(double[] x, double[] weight, Config config) {
        return new Norm(weight, config.rmsNormEps()).forward(x).output();
    }

    static double[] withOptions(double[] x, double[] weight, Options options) {
        return new Norm(weight, options.eps).forward(x).output();
    }

    static double[] withWrongOptions(double[] x, double[] weight, WrongOptions options) {
        return new Norm(weight, options.eps).forward(x).output();
    }

    static Matrix onMatrix(Matrix x, double[] weight, double eps) {
        Matrix out = new Matrix(x.rows, x.cols);
        intoMatrix(x, weight, eps, out);
        return out;
    }

    static void intoMatrix(Matrix x, double[] weight, double eps, Matrix out) {
        for (int row = 0; row < x.rows; row++) {
            out.data[row] = new Norm(weight, eps).forward(x.data[row]).output();
        }
    }
}
