package normcheck.harness;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import sun.reflect.ReflectionFactory;

/** Finds and calls the members of a port's classes, private ones included. */
final class Members {
    static final String CONSTRUCTOR = "new";
    private static final String BLANK = "<blank>";

    private Members() {}

    /** The method or constructor whose parameters have these simple type names. */
    static Executable executable(Class<?> owner, String name, List<String> parameters)
            throws NoSuchMethodException {
        if (name.equals(BLANK)) {
            return ReflectionFactory.getReflectionFactory()
                    .newConstructorForSerialization(owner, Object.class.getConstructor());
        }
        boolean constructs = name.equals(CONSTRUCTOR);
        Executable[] all =
                constructs ? owner.getDeclaredConstructors() : owner.getDeclaredMethods();
        for (Executable candidate : all) {
            boolean named = constructs || candidate.getName().equals(name);
            if (named && !candidate.isSynthetic() && simpleNames(candidate).equals(parameters)) {
                candidate.setAccessible(true);
                return candidate;
            }
        }
        if (!constructs && owner.getSuperclass() != null) {
            return executable(owner.getSuperclass(), name, parameters);
        }
        String list = String.join(", ", parameters);
        throw new NoSuchMethodException(owner.getName() + "." + name + "(" + list + ")");
    }

    /** The parameters that the source declares, so without an inner class's outer object. */
    static List<Class<?>> parameters(Executable executable) {
        List<Class<?>> types = List.of(executable.getParameterTypes());
        return types.subList(needsOuter(executable) ? 1 : 0, types.size());
    }

    static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        throw new NoSuchFieldException(owner.getName() + "." + name);
    }

    /** Calls a constructor or a static factory. */
    static Object create(Executable creator, Object[] arguments)
            throws ReflectiveOperationException {
        if (creator instanceof Method) {
            return ((Method) creator).invoke(null, arguments);
        }
        List<Object> all = new ArrayList<>();
        if (needsOuter(creator)) {
            Class<?> outer = creator.getDeclaringClass().getEnclosingClass();
            all.add(create(executable(outer, CONSTRUCTOR, List.of()), new Object[0]));
        }
        for (Object argument : arguments) {
            all.add(argument);
        }
        return ((Constructor<?>) creator).newInstance(all.toArray());
    }

    private static boolean needsOuter(Executable executable) {
        Class<?> owner = executable.getDeclaringClass();
        return executable instanceof Constructor
                && owner.isMemberClass()
                && !Modifier.isStatic(owner.getModifiers());
    }

    private static List<String> simpleNames(Executable executable) {
        List<String> names = new ArrayList<>();
        for (Class<?> type : parameters(executable)) {
            names.add(type.getSimpleName());
        }
        return names;
    }
}
