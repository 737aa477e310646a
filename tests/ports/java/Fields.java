// expect: pass with --function KeepsOutput --op rms_norm --tier core
// expect: error bind with --function Flagged --op rms_norm saying no parameter or field
// expect: error load with --function configured --op rms_norm saying eps, which only main sets
public class Fields {
    static class Config {
        double eps;
    }

    static final Config CONFIG = new Config();

    static double[] scaled(double[] x, double[] weight, double epsilon) {
        double squares = 0;
        for (double value : x) squares += value * value;
        double[] y = x.clone();
        for (int j = 0; j < y.length; j++) y[j] *= weight[j] / Math.sqrt(squares / y.length + epsilon);
        return y;
    }

    static class KeepsOutput {
        double[] weight, output;

        void forward(double[] x) {
            output = scaled(x, weight, 1e-6);
        }
    }

    static class Flagged {
        double[] weight;
        boolean loaded;

        void load(double[] values) {
            weight = values;
            loaded = true;
        }

        double[] forward(double[] x) {
            return loaded ? scaled(x, weight, 1e-6) : x;
        }
    }

    static double[] configured(double[] x, double[] weight) {
        return scaled(x, weight, CONFIG.eps);
    }

    public static void main(String[] words) {
        CONFIG.eps = 1e-6;
    }
}
