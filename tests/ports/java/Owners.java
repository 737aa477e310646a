// expect: pass rms_norm float64 with --function Fields --op rms_norm --tier core
// expect: pass with --function Heir --op rms_norm --tier core
// expect: pass with --function Fluent --op rms_norm --tier core
// expect: pass with --function Inner --op rms_norm --tier core
// expect: pass with --function Factory --op rms_norm --tier core
// expect: pass with --function Single --op rms_norm --tier core
// expect: pass with --function Transformer --op rms_norm --tier core
// expect: fail affine with --function Forgetful --op rms_norm
// expect: fail state with --function Stateful --op rms_norm
// expect: error bind with --function Derived --op rms_norm saying no parameter or field
// expect: error bind with --function Shared --op rms_norm saying no parameter or field
// expect: error load with --function Configured --op rms_norm saying only main sets
import java.io.File;
import java.util.Arrays;
import java.util.Random;

public class Owners {
    static double[] scaled(double[] x, double[] weight, double eps) {
        double mean = Arrays.stream(x).map(v -> v * v).sum() / x.length;
        double[] y = new double[x.length];
        Arrays.setAll(y, i -> x[i] * weight[i] / Math.sqrt(mean + eps));
        return y;
    }

    abstract static class Layer {
        final double[] weight;

        Layer(int size) {
            weight = new double[size];
        }

        abstract double[] forward(double[] x);
    }

    static class Fields extends Layer {
        private final double eps = 1e-6;

        Fields(int dim, Random random) {
            super(dim);
            Arrays.setAll(weight, i -> random.nextGaussian());
        }

        @Override
        double[] forward(double[] x) {
            return scaled(x, weight, eps);
        }
    }

    abstract static class Template {
        double[] weight;

        abstract double epsilon();

        double[] forward(double[] x) {
            return scaled(x, weight, epsilon());
        }
    }

    static class Heir extends Template {
        @Override
        double epsilon() {
            return 1e-6;
        }
    }

    static class Fluent {
        private double[] weight;

        Fluent apply(double[] x) {
            System.arraycopy(scaled(x, weight, 1e-6), 0, x, 0, x.length);
            return this;
        }
    }

    private class Inner {
        private final double[] w;
        private final double e;

        private Inner(double[] weight, double eps) {
            w = weight.clone();
            e = eps;
        }

        double[] apply(double[] x) {
            return scaled(x, w, e);
        }
    }

    static class Factory {
        private double[] kept;

        static Factory of(double[] weight) {
            Factory made = new Factory();
            made.kept = weight;
            return made;
        }

        double[] forward(double[] x) {
            return scaled(x, kept, 1e-6);
        }
    }

    enum Single {
        INSTANCE;

        double[] forward(double[] x, double[] weight, double eps) {
            return scaled(x, weight, eps);
        }
    }

    static class Transformer {
        private final File checkpoint;
        private double epsilon = 1e-6;

        Transformer(File checkpoint) {
            this.checkpoint = checkpoint.getAbsoluteFile();
        }

        private double[] normalize(double[] x, double[] weight) {
            return scaled(x, weight, epsilon);
        }
    }

    static class Forgetful {
        Forgetful(double[] weight, double eps) {}

        double[] forward(double[] x) {
            double[] ones = new double[x.length];
            Arrays.fill(ones, 1);
            return scaled(x, ones, 1e-6);
        }
    }

    static class Stateful {
        private double squares;

        double[][] forward(double[][] x, double[] weight, double eps) {
            double[][] y = new double[x.length][weight.length];
            for (int row = 0; row < x.length; row++) {
                for (double value : x[row]) squares += value * value;
                for (int i = 0; i < weight.length; i++) {
                    y[row][i] = x[row][i] * weight[i] / Math.sqrt(squares / weight.length + eps);
                }
            }
            return y;
        }
    }

    static class Derived {
        private final double[] weight, packed;

        Derived(int dim) {
            weight = new double[dim];
            Arrays.fill(weight, 1);
            packed = new double[dim];
            System.arraycopy(weight, 0, packed, 0, dim);
        }

        double[] forward(double[] x) {
            return scaled(x, packed, 1e-6);
        }
    }

    static class Shared {
        static double[] weight = {1, 1};

        double[] forward(double[] x) {
            return scaled(x, weight, 1e-6);
        }
    }

    static class Configured {
        static double epsilon;

        static double[] forward(double[] x, double[] weight) {
            return scaled(x, weight, epsilon);
        }

        public static void main(String[] words) {
            epsilon = 1e-6;
        }
    }
}
