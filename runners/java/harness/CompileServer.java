package normcheck.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.DiagnosticListener;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Compiles one port for each request, so that a run pays for javac's start-up once.
 *
 * <p>A request is the port's file name, its text, and javac's arguments. A reply is a list of
 * notes, each a kind, a path, a line and a message: {@code read} for another source file that was
 * parsed, and {@code error}. The port's own path is empty. A NUL ends each word.
 */
public final class CompileServer implements TaskListener, DiagnosticListener<JavaFileObject> {
    private final Frames reply;
    private boolean erred;

    private CompileServer(Frames reply) {
        this.reply = reply;
    }

    /** Takes the paths of the two pipes. */
    public static void main(String[] pipes) throws IOException {
        Frames frames = new Frames(pipes[0], pipes[1]);
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        for (ByteBuffer request = frames.receive(); request != null; request = frames.receive()) {
            List<String> words = Arrays.asList(new String(request.array(), UTF_8).split("\0"));
            JavaFileObject port = new Port(words.get(0), words.get(1));
            new CompileServer(frames).compile(javac, port, words.subList(2, words.size()));
            frames.send();
        }
    }

    private void compile(JavaCompiler javac, JavaFileObject port, List<String> arguments)
            throws IOException {
        StringWriter output = new StringWriter();
        // The file manager's own complaints are of bytes that are not UTF-8, as in old comments.
        try (StandardJavaFileManager files =
                javac.getStandardFileManager(new DiagnosticCollector<>(), Locale.ROOT, UTF_8)) {
            List<String> options = new ArrayList<>();
            List<JavaFileObject> sources = new ArrayList<>(List.of(port));
            for (String argument : arguments) {
                if (argument.endsWith(".java")) {
                    sources.add(files.getJavaFileObjects(argument).iterator().next());
                } else {
                    options.add(argument);
                }
            }
            JavacTask task = (JavacTask) javac.getTask(output, files, this, options, null, sources);
            task.addTaskListener(this);
            if (!task.call() && !erred) {
                note("error", null, 0, "javac gave up: " + output);
            }
        } catch (IllegalArgumentException | IllegalStateException refusal) {
            note("error", null, 0, "javac refused its options: " + refusal.getMessage());
        }
    }

    @Override
    public void finished(TaskEvent event) {
        if (event.getKind() == TaskEvent.Kind.PARSE && !(event.getSourceFile() instanceof Port)) {
            note("read", event.getSourceFile(), 0, "");
        }
    }

    @Override
    public void report(Diagnostic<? extends JavaFileObject> diagnostic) {
        if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
            erred = true;
            long line = Math.max(0, diagnostic.getLineNumber());
            note("error", diagnostic.getSource(), line, diagnostic.getMessage(Locale.ROOT));
        }
    }

    private void note(String kind, JavaFileObject file, long line, String message) {
        String path = file == null || file instanceof Port ? "" : file.getName();
        reply.add(String.join("\0", kind, path, Long.toString(line), message, ""));
    }

    /** The port's text, which may hold public classes of any name. */
    private static final class Port extends SimpleJavaFileObject {
        private final String text;

        Port(String name, String text) {
            super(URI.create("port:///" + name), Kind.SOURCE);
            this.text = text;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }

        @Override
        public boolean isNameCompatible(String simpleName, Kind kind) {
            return kind == Kind.SOURCE && !simpleName.endsWith("-info");
        }
    }
}
