package normcheck.harness;

import java.nio.DoubleBuffer;

/** One value of a request: a scalar, or an array in row-major order. */
final class Value {
    final int[] shape;
    final double[] numbers;

    /** The Java object that was made of it. Two slots that share a value share this too. */
    Object packed;

    private Value(int[] shape, double[] numbers) {
        this.shape = shape;
        this.numbers = numbers;
    }

    /** The next value of the request, or null where its slot holds none. */
    static Value read(DoubleBuffer request) {
        int rank = (int) request.get();
        if (rank < 0) {
            return null;
        }
        int[] shape = new int[rank];
        int count = 1;
        for (int axis = 0; axis < rank; axis++) {
            shape[axis] = (int) request.get();
            count *= shape[axis];
        }
        double[] numbers = new double[count];
        request.get(numbers);
        return new Value(shape, numbers);
    }
}
