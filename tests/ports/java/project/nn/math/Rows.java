package nn.math;

public final class Rows {
    public static double mean(double[] row) {
        return java.util.Arrays.stream(row).sum() / row.length;
    }
}
