// expect: pass with --function InMatrix --op rms_norm --tier core
// expect: error with --function InColumn --op rms_norm --tier core saying a shape that cannot be set
// expect: pass with --function InTensor --op rms_norm
// expect: pass with --function intoRecord --op rms_norm --tier core
// expect: fail shape with --function flattens --op rms_norm --tier core
// expect: pass with --function withCache --op rms_norm --tier core
import java.util.Objects;

public class Tensors {
    static double[] scaled(double[] x, double[] weight, double eps) {
        double[] y = new double[x.length];
        int d = weight.length;
        for (int start = 0; start < x.length; start += d) {
            double squares = 0;
            for (int j = start; j < start + d; j++) squares += x[j] * x[j];
            double root = Math.sqrt(squares / d + eps);
            for (int j = 0; j < d; j++) y[start + j] = x[start + j] * weight[j] / root;
        }
        return y;
    }

    static class Matrix {
        private final double[][] data;

        Matrix(int rows, int cols) {
            data = new double[rows][cols];
        }
    }

    static class InMatrix {
        private final Matrix gain;

        InMatrix(String name, int dim) {
            Objects.requireNonNull(name);
            gain = new Matrix(1, dim);
        }

        double[] forward(double[] x) {
            return scaled(x, gain.data[0], 1e-6);
        }
    }

    static class InColumn {
        private final Matrix gain;

        InColumn(int dim) {
            gain = new Matrix(dim, 1);
        }

        double[] forward(double[] x) {
            double[] weight = new double[x.length];
            for (int j = 0; j < x.length; j++) weight[j] = gain.data[j][0];
            return scaled(x, weight, 1e-6);
        }
    }

    static class Tensor {
        final int[] shape;
        double[] data, grad;

        Tensor(int... shape) {
            this.shape = shape;
            int count = 1;
            for (int length : shape) count *= length;
            data = new double[count];
        }
    }

    static class InTensor {
        final Tensor weight;
        final double eps;

        InTensor(int dim, double eps) {
            weight = new Tensor(dim);
            this.eps = eps;
        }

        Tensor forward(Tensor x) {
            Tensor y = new Tensor(x.shape);
            y.data = scaled(x.data, weight.data, eps);
            return y;
        }
    }

    record Shaped(double[] values, int[] dims) {}

    static void intoRecord(Shaped out, Shaped x, Shaped weight, double eps) {
        double[] y = scaled(x.values(), weight.values(), eps);
        System.arraycopy(y, 0, out.values(), 0, y.length);
    }

    record Result(double[] cache, Shaped output) {}

    static Result withCache(Shaped x, Shaped weight, double eps) {
        return new Result(x.values(), new Shaped(scaled(x.values(), weight.values(), eps), x.dims()));
    }

    static Shaped flattens(Shaped x, Shaped weight, double eps) {
        return new Shaped(scaled(x.values(), weight.values(), eps), new int[] {x.values().length});
    }
}
