// A whole program, most of which cannot be built here.
// expect: pass layer_norm rms_norm float32 with --epsilon 1e-5
// expect: fail epsilon-value with --op rms_norm
package org.example.inference;

import java.nio.FloatBuffer;
import java.util.*;
import org.absent.logging.*;
import org.absent.Nonnull;
import org.absent.Service;
import org.absent.Tensor;

@Deprecated
public final class Model extends Service implements Runnable {
    private static final Logger LOG = Logger.named("model");
    private static final float EPS;
    private final Tensor weight;

    static {
        EPS = 1e-5f;
    }

    Model(Tensor checkpoint) {
        super("model");
        weight = checkpoint;
    }

    private static void rmsnorm(
            @Nonnull float[] o, int outOffset, float[] x, int xOffset, FloatBuffer weight, int size) {
        float squares = 0;
        for (int i = 0; i < size; i++) squares += x[xOffset + i] * x[xOffset + i];
        float scale = 1 / (float) Math.sqrt(squares / size + EPS);
        for (int i = 0; i < size; i++) o[outOffset + i] = weight.get(i) * scale * x[xOffset + i];
    }

    static Tensor rmsnorm(Tensor x) {
        return x.normalised();
    }

    static void layernormForward(
            float[] out, float[] mean, float[] rstd, float[] inp, float[] weight, float[] bias,
            int B, int T, int C) {
        for (int row = 0; row < B * T; row++) {
            float[] x = Arrays.copyOfRange(inp, row * C, (row + 1) * C);
            float sum = 0, squares = 0;
            for (float value : x) sum += value;
            mean[row] = sum / C;
            for (float value : x) squares += (value - mean[row]) * (value - mean[row]);
            rstd[row] = 1 / (float) Math.sqrt(squares / C + EPS);
            for (int i = 0; i < C; i++) {
                out[row * C + i] = (x[i] - mean[row]) * rstd[row] * weight[i] + bias[i];
            }
        }
    }

    static void layernormBackward(float[] dinp, float[] dout, float[] weight, int B, int T, int C) {
        LOG.info("not written yet");
    }

    @Override
    public void run() {
        LOG.info(weight);
    }

    public static void main(String[] words) {
        new Model(Tensor.load(words[0])).run();
    }
}

// no driver: its imports are missing.
