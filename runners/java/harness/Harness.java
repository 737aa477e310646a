package normcheck.harness;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * Serves one function of a port, by reflection. See docs/protocol.md.
 *
 * <p>This package has no lambdas, as the first one would double the time to start.
 */
public final class Harness {
    static final int NO_VALUE = -1;
    private static final int OK = 0;
    private static final int SAME_AS = -2;

    private final String compiledName;
    private final String shownName;
    private Slot[] slots;
    private Method method;
    private List<Argument> arguments;
    private Argument maker;
    private String resultSource;
    private Keeper resultKeeper;
    private Object receiver;

    private Harness(Plan plan) {
        compiledName = plan.word();
        shownName = plan.word();
    }

    /** Takes the folder of the plans, the paths of the two pipes, and the name of a plan. */
    public static void main(String[] words) throws IOException {
        Frames frames = new Frames(words[1], words[2]);
        Plan plan = new Plan(words[0] + "/" + words[3]);
        Harness harness = new Harness(plan);
        frames.receive();
        try {
            harness.load(plan);
            frames.add("normcheck 1").send();
            harness.serve(frames);
        } catch (ReflectiveOperationException | Error problem) {
            frames.restart().add("error loading it raised " + harness.describe(problem)).send();
        }
        // Threads and shutdown hooks that the port left must not keep the process alive.
        Runtime.getRuntime().halt(0);
    }

    private void load(Plan plan) throws ReflectiveOperationException {
        slots = new Slot[plan.number()];
        Class<?> owner = Class.forName(plan.word());
        method = (Method) Members.executable(owner, plan.word(), plan.list());
        arguments = Argument.readAll(plan, method, slots);
        resultSource = plan.word();
        resultKeeper = new Keeper(plan);
        if (!Modifier.isStatic(method.getModifiers())) {
            maker = Argument.read(plan, owner, slots);
        }
    }

    private void serve(Frames frames) throws IOException {
        for (ByteBuffer request = frames.receive(); request != null; request = frames.receive()) {
            try {
                answer(request.asDoubleBuffer(), frames);
            } catch (Failure failure) {
                frames.restart().add(failure.status).add(failure.getMessage());
            }
            frames.send();
        }
    }

    private void answer(DoubleBuffer request, Frames reply) throws Failure {
        Value[] values = new Value[slots.length];
        for (int slot = 0; slot < values.length; slot++) {
            values[slot] = Value.read(request);
        }
        boolean renew = Value.read(request).numbers[0] == 1;
        try {
            if (maker != null && (renew || receiver == null)) {
                receiver = null;
                receiver = maker.make(values);
            }
            write(call(Argument.makeAll(arguments, values)), reply);
        } catch (ReflectiveOperationException | IllegalArgumentException problem) {
            throw Failure.notSetUp("setting up the call raised " + describe(problem));
        }
    }

    private Object call(Object[] given) throws Failure, IllegalAccessException {
        try {
            return opened(method.invoke(receiver, given));
        } catch (InvocationTargetException | RuntimeException problem) {
            if (problem.getCause() instanceof LinkageError) {
                throw Failure.notSetUp("loading what it needs raised " + describe(problem));
            }
            throw Failure.raised(describe(problem));
        }
    }

    private static Object opened(Object result) {
        if (result instanceof Optional) {
            return ((Optional<?>) result).orElse(null);
        }
        if (result instanceof DoubleStream) {
            return ((DoubleStream) result).toArray();
        }
        return result instanceof Stream ? ((Stream<?>) result).toArray() : result;
    }

    private void write(Object result, Frames reply) throws Failure, ReflectiveOperationException {
        reply.add(OK);
        if (resultSource.equals("nothing")) {
            reply.add(NO_VALUE);
        } else {
            writeResult(resultSource.equals("receiver") ? receiver : result, reply);
        }
        for (Slot slot : slots) {
            slot.keeper.write(slot.holder, reply);
        }
    }

    private void writeResult(Object result, Frames reply)
            throws Failure, ReflectiveOperationException {
        Object data = resultKeeper.data(result);
        for (Slot slot : slots) {
            if (data != null && data == slot.keeper.data(slot.holder)) {
                reply.add(SAME_AS, slot.index);
                return;
            }
        }
        resultKeeper.write(result, reply);
    }

    /** The exception inside any wrappers, and the line of the user's file that it came from. */
    private String describe(Throwable thrown) {
        boolean wraps =
                thrown instanceof InvocationTargetException
                        || thrown instanceof ExceptionInInitializerError;
        if (wraps && thrown.getCause() != null) {
            return describe(thrown.getCause());
        }
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getModuleName() == null && compiledName.equals(frame.getFileName())) {
                return thrown + " (at " + shownName + ":" + frame.getLineNumber() + ")";
            }
        }
        return thrown.toString();
    }
}
