// expect: pass layer_norm float64
package nn.layers;

import nn.math.Rows;

public class LayerNorm implements Layer {
    private final double[] gamma;
    private final double[] beta;
    private final double eps;

    public LayerNorm(Settings settings) {
        gamma = new double[settings.hiddenSize];
        beta = new double[gamma.length];
        eps = settings.layerNormEps;
    }

    @Override
    public double[] forward(double[] x) {
        double mean = Rows.mean(x);
        double[] y = new double[x.length];
        for (int i = 0; i < y.length; i++) y[i] = (x[i] - mean) * (x[i] - mean);
        double root = Math.sqrt(Rows.mean(y) + eps);
        for (int i = 0; i < y.length; i++) y[i] = gamma[i] * (x[i] - mean) / root + beta[i];
        return y;
    }
}
