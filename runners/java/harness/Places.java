package normcheck.harness;

import java.lang.reflect.InvocationTargetException;

/** Says where in the user's file something happened. */
final class Places {
    private final String compiledName;
    private final String shownName;

    Places(Plan plan) {
        compiledName = plan.word();
        shownName = plan.word();
    }

    /** The exception inside any wrappers. */
    static Throwable unwrapped(Throwable thrown) {
        boolean wraps =
                thrown instanceof InvocationTargetException
                        || thrown instanceof ExceptionInInitializerError;
        return wraps && thrown.getCause() != null ? unwrapped(thrown.getCause()) : thrown;
    }

    String describe(Throwable thrown) {
        Throwable cause = unwrapped(thrown);
        return cause + of(cause.getStackTrace());
    }

    /** The innermost line of the file in this stack, in brackets. Empty if there is none. */
    String of(StackTraceElement[] stack) {
        for (StackTraceElement frame : stack) {
            if (frame.getModuleName() == null && compiledName.equals(frame.getFileName())) {
                return " (at " + shownName + ":" + frame.getLineNumber() + ")";
            }
        }
        return "";
    }
}
