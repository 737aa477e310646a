package nn.layers;

public class Settings {
    int hiddenSize = 768;
    int layers = 12;
    double layerNormEps = 1e-5;
}
