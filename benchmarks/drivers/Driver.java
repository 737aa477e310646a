import java.io.IOException;
import java.util.StringTokenizer;

/** Reads rows, width, epsilon, x and weight as text, and prints the port's output. */
public class Driver {
    private static double[] readRow(StringTokenizer words, int width) {
        double[] row = new double[width];
        for (int i = 0; i < width; i++) {
            row[i] = Double.parseDouble(words.nextToken());
        }
        return row;
    }

    public static void main(String[] arguments) throws IOException {
        StringTokenizer words = new StringTokenizer(new String(System.in.readAllBytes()));
        double[] head = readRow(words, 3);
        double[][] x = new double[(int) head[0]][];
        for (int row = 0; row < x.length; row++) {
            x[row] = readRow(words, (int) head[1]);
        }
        StringBuilder text = new StringBuilder();
        for (double[] row : RmsNorm.rmsNorm(x, readRow(words, (int) head[1]), head[2])) {
            for (double value : row) {
                text.append(value).append('\n');
            }
        }
        System.out.print(text);
    }
}
