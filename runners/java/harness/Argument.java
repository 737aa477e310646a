package normcheck.harness;

import java.lang.reflect.Array;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** How one parameter or field gets its value from a request. */
abstract class Argument {
    /** Null means that there is no value to give, so that a field keeps its own. */
    abstract Object make(Value[] request) throws ReflectiveOperationException, Failure;

    /** Reads one argument of this type, and enters each of its slots in {@code slots}. */
    static Argument read(Plan plan, Class<?> type, Slot[] slots)
            throws ReflectiveOperationException {
        switch (plan.word()) {
            case "slot":
                return new Slot(plan, slots);
            case "object":
                return new Composite(plan, type, slots);
            case "constant":
                return new Fixed(type.getEnumConstants()[0]);
            case "default":
                Object zero = Array.get(Array.newInstance(type, 1), 0);
                return new Fixed(type == Random.class ? new Random(0) : zero);
            default:
                return new Fixed(null);
        }
    }

    static List<Argument> readAll(Plan plan, Executable executable, Slot[] slots)
            throws ReflectiveOperationException {
        List<Argument> arguments = new ArrayList<>();
        for (Class<?> type : Members.parameters(executable)) {
            arguments.add(read(plan, type, slots));
        }
        return arguments;
    }

    static Object[] makeAll(List<Argument> arguments, Value[] request)
            throws ReflectiveOperationException, Failure {
        Object[] made = new Object[arguments.size()];
        for (int i = 0; i < made.length; i++) {
            made[i] = arguments.get(i).make(request);
        }
        return made;
    }

    private static final class Fixed extends Argument {
        private final Object value;

        Fixed(Object value) {
            this.value = value;
        }

        @Override
        Object make(Value[] request) {
            return value;
        }
    }

    /** A number or an array of the request. */
    static final class Slot extends Argument {
        private final int index;
        private final String name;
        private final Packer packer;
        private final String keeperName;
        private Object given;
        private Object holder;
        private Field keeper;

        private Slot(Plan plan, Slot[] slots) {
            index = plan.number();
            name = plan.word();
            packer = new Packer(plan.list());
            keeperName = plan.word();
            slots[index] = this;
        }

        @Override
        Object make(Value[] request) throws Failure {
            Value value = request[index];
            if (value != null && value.shape.length != packer.depth()) {
                String levels = packer.depth() + " levels, and its value " + value.shape.length;
                throw Failure.notSetUp("the type of " + name + " has " + levels + ".");
            }
            given = value == null ? null : packer.pack(value);
            return given;
        }

        /** The array as the caller now sees it, or null if the slot holds no array. */
        Object current() throws IllegalAccessException {
            if (packer.depth() == 0) {
                return null;
            }
            return keeper == null ? given : keeper.get(holder);
        }

        /** A matrix type may copy its data, or replace it, so the field is what counts. */
        private void keptBy(Object object) throws NoSuchFieldException {
            holder = object;
            if (keeper == null && !keeperName.isEmpty()) {
                keeper = Members.field(object.getClass(), keeperName);
            }
        }
    }

    /** An object: a call of a constructor or a factory, then assignments to fields. */
    private static final class Composite extends Argument {
        private final Executable creator;
        private final List<Argument> arguments;
        private final List<Field> fields = new ArrayList<>();
        private final List<Argument> parts;

        Composite(Plan plan, Class<?> type, Slot[] slots) throws ReflectiveOperationException {
            creator = Members.executable(type, plan.word(), plan.list());
            arguments = readAll(plan, creator, slots);
            parts = new ArrayList<>(arguments);
            for (String name : plan.list()) {
                Field field = Members.field(type, name);
                fields.add(field);
                parts.add(read(plan, field.getType(), slots));
            }
        }

        @Override
        Object make(Value[] request) throws ReflectiveOperationException, Failure {
            Object object = Members.create(creator, makeAll(arguments, request));
            for (int i = 0; i < fields.size(); i++) {
                Object value = parts.get(arguments.size() + i).make(request);
                if (value != null) {
                    fields.get(i).set(object, value);
                }
            }
            for (Argument part : parts) {
                if (part instanceof Slot) {
                    ((Slot) part).keptBy(object);
                }
            }
            return object;
        }
    }
}
