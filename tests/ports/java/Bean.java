// expect: pass layer_norm float32
import java.io.Serializable;

public class LayerNorm implements Serializable {
    private int size;
    private float[] gamma, beta;

    public LayerNorm() {}

    public LayerNorm(int size) {
        this.size = size;
        gamma = new float[size];
        beta = new float[size];
    }

    public float[] forward(float[] input) {
        float sum = 0, squares = 0;
        for (float value : input) sum += value;
        float mean = sum / size;
        for (float value : input) squares += (value - mean) * (value - mean);
        float root = (float) Math.sqrt(squares / size + 1e-5f);
        float[] output = new float[size];
        for (int i = 0; i < size; i++) output[i] = gamma[i] * (input[i] - mean) / root + beta[i];
        return output;
    }

    public void decay(float rate) {
        for (int i = 0; i < size; i++) {
            float step = rate * gamma[i];
            gamma[i] -= step;
            step = rate * beta[i];
            beta[i] -= step;
        }
    }
}

// no driver: javac refuses a public class that is not named like its file.
