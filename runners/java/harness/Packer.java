package normcheck.harness;

import java.lang.reflect.Array;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedList;
import java.util.List;
import java.util.Vector;

/** Makes Java values of one type, such as {@code List<float[]>}, from the values of requests. */
final class Packer {
    private final String name;
    private final Packer inner;
    private final Class<?> type;

    /** The levels of the type, outermost first: {@code List [] float}. */
    Packer(List<String> levels) {
        name = levels.get(0);
        inner = levels.size() > 1 ? new Packer(levels.subList(1, levels.size())) : null;
        type = name.equals("[]") ? Array.newInstance(inner.type, 0).getClass() : named(name);
    }

    int depth() {
        return inner == null ? 0 : 1 + inner.depth();
    }

    Object pack(Value value) {
        return pack(value, 0, 0, value.numbers.length);
    }

    private Object pack(Value value, int axis, int start, int count) {
        if (inner == null) {
            return scalar(value.numbers[start]);
        }
        switch (name) {
            case "[]":
                return array(value, axis, start, count);
            case "DoubleBuffer":
                return DoubleBuffer.wrap((double[]) array(value, axis, start, count));
            case "FloatBuffer":
                return FloatBuffer.wrap((float[]) array(value, axis, start, count));
            case "ShortBuffer":
                return ShortBuffer.wrap((short[]) array(value, axis, start, count));
            default:
                Collection<Object> list = emptyList();
                list.addAll(Arrays.asList((Object[]) array(value, axis, start, count)));
                return list;
        }
    }

    private Object array(Value value, int axis, int start, int count) {
        double[] numbers = value.numbers;
        if (inner.type == double.class) {
            return Arrays.copyOfRange(numbers, start, start + count);
        }
        if (inner.type == float.class) {
            float[] floats = new float[count];
            for (int i = 0; i < count; i++) {
                floats[i] = (float) numbers[start + i];
            }
            return floats;
        }
        if (inner.type == short.class) {
            short[] bits = new short[count];
            for (int i = 0; i < count; i++) {
                bits[i] = (short) numbers[start + i];
            }
            return bits;
        }
        Object[] items = (Object[]) Array.newInstance(inner.type, value.shape[axis]);
        for (int i = 0; i < items.length; i++) {
            int step = count / items.length;
            items[i] = inner.pack(value, axis + 1, start + i * step, step);
        }
        return items;
    }

    private Collection<Object> emptyList() {
        if (type == LinkedList.class) {
            return new LinkedList<>();
        }
        return type == Vector.class ? new Vector<>() : new ArrayList<>();
    }

    private Object scalar(double number) {
        switch (name) {
            case "float":
            case "Float":
                return (float) number;
            case "long":
            case "Long":
                return (long) number;
            case "int":
            case "Integer":
                return (int) number;
            case "short":
            case "Short":
                return (short) number;
            case "boolean":
            case "Boolean":
                return number != 0;
            default:
                return number;
        }
    }

    /** The class that an array of these has for its components. */
    private static Class<?> named(String name) {
        switch (name) {
            case "double":
                return double.class;
            case "float":
                return float.class;
            case "short":
                return short.class;
            case "Double":
            case "Number":
                return Double.class;
            case "Float":
                return Float.class;
            case "Short":
                return Short.class;
            case "DoubleBuffer":
                return DoubleBuffer.class;
            case "FloatBuffer":
                return FloatBuffer.class;
            case "ShortBuffer":
                return ShortBuffer.class;
            case "ArrayList":
                return ArrayList.class;
            case "LinkedList":
                return LinkedList.class;
            case "Vector":
                return Vector.class;
            default:
                return List.class;
        }
    }
}
