package normcheck.harness;

import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * Tells the troubles of static initialisers from those of the function, which is not to blame.
 *
 * <p>Java runs an initialiser when its class is first used, so perhaps in the middle of a call.
 * As a shutdown hook, this answers for a harness that an initialiser's System.exit has stopped.
 */
final class Initialisers extends Thread {
    private final Thread serving = Thread.currentThread();
    private final Frames frames;
    private final Places places;
    volatile boolean greeted;

    Initialisers(Frames frames, Places places) {
        super("normcheck");
        this.frames = frames;
        this.places = places;
    }

    static boolean raised(Throwable thrown) {
        return runningIn(Places.unwrapped(thrown).getStackTrace()) != null;
    }

    /** The class whose static initialiser is in this stack, or null. */
    private static String runningIn(StackTraceElement[] stack) {
        for (StackTraceElement frame : stack) {
            if (frame.getMethodName().equals("<clinit>")) {
                return frame.getClassName();
            }
        }
        return null;
    }

    @Override
    public void run() {
        StackTraceElement[] stack = serving.getStackTrace();
        String owner = runningIn(stack);
        if (owner == null) {
            return;
        }
        String cause = "the static initialiser of " + owner + " exited" + places.of(stack);
        try {
            if (!greeted) {
                frames.restart().add("error " + cause + ". " + Harness.STARTUP_CURE).send();
            }
            while (greeted) {
                Failure failure = Failure.notSetUp("could not be called, as " + cause);
                frames.restart().add(failure.status).add(failure.getMessage()).send();
                greeted = frames.receive() != null;
            }
        } catch (IOException closed) {
            throw new UncheckedIOException(closed);
        }
    }
}
