package nn.layers;

interface Layer {
    double[] forward(double[] x);
}
