package normcheck.harness;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The arrays and buffers of one value. Filled again with a value of the same shape, it hands out
 * the very same objects, in the same order.
 */
final class Storage {
    private static final short NAN_BITS = 0x7FFF;

    private final List<Object> objects = new ArrayList<>();
    private final int[] shape;
    private final int margin;
    private int used;

    /** With a margin, each buffer is a slice of an array that has so many NaNs at each end. */
    Storage(int[] shape, int margin) {
        this.shape = shape;
        this.margin = margin;
    }

    /** Starts again from its first object, and says whether this shape fits. */
    boolean rewindFor(int[] other) {
        used = 0;
        return Arrays.equals(shape, other);
    }

    Object array(Class<?> component, int length) {
        if (used == objects.size()) {
            // Reflection is slow, and a value may have tens of thousands of rows.
            boolean isUsual = component == double.class;
            objects.add(isUsual ? new double[length] : Array.newInstance(component, length));
        }
        return objects.get(used++);
    }

    /** A buffer with the numbers of this array. */
    Buffer buffer(Object numbers) {
        int length = Array.getLength(numbers);
        if (used == objects.size()) {
            objects.add(slice(numbers.getClass(), length));
        }
        Buffer buffer = (Buffer) objects.get(used++);
        System.arraycopy(numbers, 0, buffer.array(), margin, length);
        return buffer.clear();
    }

    private Buffer slice(Class<?> type, int length) {
        int whole = length + 2 * margin;
        if (type == double[].class) {
            double[] doubles = new double[whole];
            Arrays.fill(doubles, Double.NaN);
            return DoubleBuffer.wrap(doubles, margin, length).slice();
        }
        if (type == float[].class) {
            float[] floats = new float[whole];
            Arrays.fill(floats, Float.NaN);
            return FloatBuffer.wrap(floats, margin, length).slice();
        }
        short[] bits = new short[whole];
        Arrays.fill(bits, NAN_BITS);
        return ShortBuffer.wrap(bits, margin, length).slice();
    }
}
