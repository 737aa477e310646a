package normcheck.harness;

import java.lang.reflect.Array;
import java.nio.Buffer;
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
    private final Box box;
    private final Class<?> type;
    private final boolean isArray;

    /** The levels of the type, outermost first: {@code List [] float}. */
    Packer(List<String> levels) {
        name = levels.get(0);
        List<String> rest = levels.subList(1, levels.size());
        box = name.equals(Box.LEVEL) ? new Box(rest) : null;
        inner = box != null || rest.isEmpty() ? null : new Packer(rest);
        Class<?> plain = box == null ? named(name) : box.type;
        isArray = name.equals("[]");
        type = isArray ? Array.newInstance(inner.type, 0).getClass() : plain;
    }

    int depth() {
        return inner == null ? 0 : 1 + inner.depth();
    }

    boolean makesShape() {
        return inner != null && inner.name.equals("int");
    }

    boolean makesSameTypeAs(Packer other) {
        return type == other.type && (inner == null || inner.makesSameTypeAs(other.inner));
    }

    Object pack(Value value, Storage storage) {
        return pack(value, storage, 0, 0, value.numbers.length);
    }

    private Object pack(Value value, Storage storage, int axis, int start, int count) {
        if (inner == null) {
            return box == null ? scalar(value.numbers[start]) : box.around(value.numbers[start]);
        }
        Object array = array(value, storage, axis, start, count);
        if (isArray) {
            return array;
        }
        if (Buffer.class.isAssignableFrom(type)) {
            return storage.buffer(array);
        }
        Collection<Object> list = emptyList();
        list.addAll(Arrays.asList((Object[]) array));
        return list;
    }

    private Object array(Value value, Storage storage, int axis, int start, int count) {
        double[] numbers = value.numbers;
        int length = inner.type.isPrimitive() ? count : value.shape[axis];
        Object array = storage.array(inner.type, length);
        if (array instanceof double[]) {
            System.arraycopy(numbers, start, array, 0, count);
        } else if (array instanceof float[]) {
            float[] floats = (float[]) array;
            for (int i = 0; i < count; i++) {
                floats[i] = (float) numbers[start + i];
            }
        } else if (array instanceof short[]) {
            short[] bits = (short[]) array;
            for (int i = 0; i < count; i++) {
                bits[i] = (short) numbers[start + i];
            }
        } else {
            Object[] items = (Object[]) array;
            for (int i = 0; i < items.length; i++) {
                int step = count / items.length;
                items[i] = inner.pack(value, storage, axis + 1, start + i * step, step);
            }
        }
        return array;
    }

    private Collection<Object> emptyList() {
        if (type == LinkedList.class) {
            return new LinkedList<>();
        }
        return type == Vector.class ? new Vector<>() : new ArrayList<>();
    }

    Object scalar(double number) {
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
