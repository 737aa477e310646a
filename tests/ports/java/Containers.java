// expect: pass rms_norm float64 with --function boxed --op rms_norm --tier core
// expect: pass float64 with --function appended --op rms_norm --tier core
// expect: pass float64 with --function optional --op rms_norm --tier core
// expect: pass float64 with --function streamed --op rms_norm --tier core
// expect: pass float32 with --function buffers --op rms_norm --tier core
// expect: pass bfloat16 with --function bits --op rms_norm --tier core --dtype bfloat16
// expect: error bind with --function bits --op rms_norm saying --dtype
// expect: error bind with --function mapped --op rms_norm saying cannot be read as an array
import java.nio.FloatBuffer;
import java.util.*;
import java.util.stream.*;

public class Containers {
    static double scale(List<? extends Number> row, double eps) {
        double squares = 0;
        for (Number value : row) squares += value.doubleValue() * value.doubleValue();
        return 1 / Math.sqrt(squares / row.size() + eps);
    }

    static <T extends Number> List<List<Double>> boxed(
            ArrayList<ArrayList<Double>> x, T[] weight, double eps) {
        List<List<Double>> y = new LinkedList<>();
        for (List<Double> row : x) {
            double scale = scale(row, eps);
            y.add(IntStream.range(0, row.size())
                    .mapToObj(i -> row.get(i) * scale * weight[i].doubleValue())
                    .collect(Collectors.toList()));
        }
        return y;
    }

    static void appended(java.util.List<double[]> x, double[] weight, double eps, List<double[]> out) {
        for (double[] row : x) out.add(streamed(row, eps, weight).toArray());
    }

    static Optional<double[]> optional(double[] x, double[] weight, double eps) {
        return Optional.of(streamed(x, eps, weight).toArray());
    }

    static DoubleStream streamed(double[] x, double eps, double... weight) {
        double scale = scale(DoubleStream.of(x).boxed().collect(Collectors.toList()), eps);
        return IntStream.range(0, x.length).mapToDouble(i -> x[i] * scale * weight[i]);
    }

    static Map<String, double[]> mapped(double[] x, double[] weight, double eps) {
        return Map.of("y", streamed(x, eps, weight).toArray());
    }

    static void buffers(FloatBuffer out, List<Float> x, FloatBuffer weight, float eps) {
        float scale = (float) scale(x, eps);
        for (float value : x) out.put(value * scale * weight.get());
        out.flip();
    }

    static short[] bits(short[] x, short[] weight, float eps) {
        List<Float> row = new ArrayList<>();
        for (short value : x) row.add(Float.intBitsToFloat(value << 16));
        float scale = (float) scale(row, eps);
        short[] y = new short[x.length];
        for (int i = 0; i < y.length; i++) {
            float value = row.get(i) * scale * Float.intBitsToFloat(weight[i] << 16);
            y[i] = (short) (Float.floatToIntBits(value) + 0x8000 >> 16);
        }
        return y;
    }
}
