// expect: pass rms_norm float32 with --tier core
import jdk.incubator.vector.*;

public class Vectors {
    private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;

    public static void rmsNorm(float[] x, float[] weight, float eps) {
        FloatVector squares = FloatVector.zero(SPECIES);
        for (int i = 0; i < x.length; i += SPECIES.length()) {
            var part = FloatVector.fromArray(SPECIES, x, i, SPECIES.indexInRange(i, x.length));
            squares = part.fma(part, squares);
        }
        float root = (float) Math.sqrt(squares.reduceLanes(VectorOperators.ADD) / x.length + eps);
        for (int i = 0; i < x.length; i++) x[i] = x[i] / root * weight[i];
    }
}
