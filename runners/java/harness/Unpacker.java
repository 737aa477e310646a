package normcheck.harness;

import java.lang.reflect.Array;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Writes what a port left or returned as a value of the reply, in the shape that it really has. */
final class Unpacker {
    private static final int MAX_RANK = 32;

    private final Frames reply;
    private final List<Integer> shape;

    private Unpacker(Frames reply, List<Integer> shape) {
        this.reply = reply;
        this.shape = shape;
    }

    static void write(Object value, Frames reply) throws Failure {
        Unpacker unpacker = new Unpacker(reply, shapeOf(value));
        unpacker.writeShape();
        unpacker.writeNumbers(value, 0);
    }

    static void writeTensor(Object held, int[] axes, Frames reply) throws Failure {
        Object data = asArray(held);
        List<Integer> shape = new ArrayList<>();
        long count = 1;
        for (int length : axes) {
            shape.add(length);
            count *= length;
        }
        if (count != Array.getLength(data)) {
            String values = Array.getLength(data) + " values";
            throw Failure.malformed("gave a tensor of " + values + ", whose shape is " + shape);
        }
        new Unpacker(reply, shape).writeShape();
        reply.add(row(data));
    }

    /** The shape is that of the first item at each level. */
    static List<Integer> shapeOf(Object value) throws Failure {
        List<Integer> shape = new ArrayList<>();
        for (Object items = asArray(value); items != null; items = asArray(Array.get(items, 0))) {
            shape.add(Array.getLength(items));
            if (shape.size() > MAX_RANK) {
                throw Failure.malformed("gave a result that is nested without end");
            }
            if (Array.getLength(items) == 0) {
                break;
            }
        }
        return shape;
    }

    private void writeShape() {
        double[] head = new double[1 + shape.size()];
        head[0] = shape.size();
        for (int axis = 0; axis < shape.size(); axis++) {
            head[1 + axis] = shape.get(axis);
        }
        reply.add(head);
    }

    private void writeNumbers(Object value, int axis) throws Failure {
        if (axis == shape.size()) {
            reply.add(number(value));
            return;
        }
        Object items = asArray(value);
        if (items == null || length(items) != shape.get(axis)) {
            String found = items == null ? described(value) : "one of " + Array.getLength(items);
            String expected = "a row of " + shape.get(axis) + " items";
            throw Failure.malformed("gave a ragged result, with " + expected + " and " + found);
        }
        if (axis == shape.size() - 1) {
            reply.add(row(items));
            return;
        }
        for (int i = 0; i < shape.get(axis); i++) {
            Object item = items instanceof Object[] ? ((Object[]) items)[i] : Array.get(items, i);
            writeNumbers(item, axis + 1);
        }
    }

    /** Reflection is slow, and a value may have tens of thousands of rows. */
    private static int length(Object items) {
        if (items instanceof double[]) {
            return ((double[]) items).length;
        }
        return items instanceof float[] ? ((float[]) items).length : Array.getLength(items);
    }

    private static double[] row(Object items) throws Failure {
        if (items instanceof double[]) {
            return (double[]) items;
        }
        double[] numbers = new double[length(items)];
        for (int i = 0; i < numbers.length; i++) {
            if (items instanceof float[]) {
                numbers[i] = ((float[]) items)[i];
            } else if (items instanceof Object[]) {
                numbers[i] = number(((Object[]) items)[i]);
            } else {
                numbers[i] = number(Array.get(items, i));
            }
        }
        return numbers;
    }

    private static double number(Object item) throws Failure {
        Object value = Box.opened(item);
        if (value instanceof Number) {
            return ((Number) value).doubleValue();
        }
        throw Failure.malformed("gave " + described(value) + " where a number belongs");
    }

    private static String described(Object value) {
        return value == null ? "null" : "a value of type " + value.getClass().getSimpleName();
    }

    /** The items of a container, or null if it is none. A buffer's position does not matter. */
    private static Object asArray(Object value) {
        if (value instanceof double[] || value instanceof float[]) {
            return value;
        }
        if (value instanceof Collection) {
            return ((Collection<?>) value).toArray();
        }
        if (value instanceof DoubleBuffer) {
            double[] items = new double[((DoubleBuffer) value).limit()];
            ((DoubleBuffer) value).duplicate().rewind().get(items);
            return items;
        }
        if (value instanceof FloatBuffer) {
            float[] items = new float[((FloatBuffer) value).limit()];
            ((FloatBuffer) value).duplicate().rewind().get(items);
            return items;
        }
        if (value instanceof ShortBuffer) {
            short[] items = new short[((ShortBuffer) value).limit()];
            ((ShortBuffer) value).duplicate().rewind().get(items);
            return items;
        }
        return value != null && value.getClass().isArray() ? value : null;
    }
}
