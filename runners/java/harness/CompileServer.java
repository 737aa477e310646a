package normcheck.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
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
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * Compiles one port for each request, so that a run pays for javac's start-up once.
 *
 * <p>A request is a count of texts, each one's name and content, and javac's arguments. A reply is
 * a list of notes, each a kind, a path, a line, a column in bytes and a message: {@code read} for a
 * source file or a library that javac opened, and {@code error}. A NUL ends each word.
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
            int end = 1 + 2 * Integer.parseInt(words.get(0));
            List<JavaFileObject> texts = new ArrayList<>();
            for (int i = 1; i < end; i += 2) {
                texts.add(new Text(words.get(i), words.get(i + 1)));
            }
            new CompileServer(frames).compile(javac, texts, words.subList(end, words.size()));
            frames.send();
        }
    }

    private void compile(JavaCompiler javac, List<JavaFileObject> sources, List<String> arguments)
            throws IOException {
        StringWriter output = new StringWriter();
        // The file manager's own complaints are of bytes that are not UTF-8, as in old comments.
        try (StandardJavaFileManager files =
                javac.getStandardFileManager(new DiagnosticCollector<>(), Locale.ROOT, UTF_8)) {
            List<String> options = new ArrayList<>();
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
                note("error", "", 0, 0, "javac gave up: " + output);
            }
            // This has the jars that the manifests of other jars name, too.
            for (Path library : files.getLocationAsPaths(StandardLocation.CLASS_PATH)) {
                if (Files.isRegularFile(library)) {
                    note("read", library.toString(), 0, 0, "");
                }
            }
        } catch (IllegalArgumentException | IllegalStateException refusal) {
            note("error", "", 0, 0, "javac refused its options: " + refusal.getMessage());
        }
    }

    @Override
    public void finished(TaskEvent event) {
        JavaFileObject file = event.getSourceFile();
        if (event.getKind() == TaskEvent.Kind.PARSE && file.toUri().getScheme().equals("file")) {
            note("read", file.getName(), 0, 0, "");
        }
    }

    @Override
    public void report(Diagnostic<? extends JavaFileObject> diagnostic) {
        if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
            erred = true;
            long line = Math.max(0, diagnostic.getLineNumber());
            JavaFileObject file = diagnostic.getSource();
            String message = diagnostic.getMessage(Locale.ROOT);
            int column = file == null ? 0 : column(file, (int) diagnostic.getPosition());
            note("error", file == null ? "" : file.getName(), line, column, message);
        }
    }

    /** javac's own columns count characters, and widen tabs. 0 if it is not known. */
    private static int column(JavaFileObject file, int position) {
        try {
            String before = file.getCharContent(true).toString().substring(0, position);
            return 1 + before.substring(before.lastIndexOf('\n') + 1).getBytes(UTF_8).length;
        } catch (IOException | IndexOutOfBoundsException | UnsupportedOperationException unknown) {
            return 0;
        }
    }

    private void note(String kind, String path, long line, int column, String message) {
        reply.add(String.join("\0", kind, path, "" + line, "" + column, message, ""));
    }

    /** A file's text, which may hold public classes of any name. */
    private static final class Text extends SimpleJavaFileObject {
        private final String name;
        private final String text;

        Text(String name, String text) {
            super(uriOf(name), Kind.SOURCE);
            this.name = name;
            this.text = text;
        }

        private static URI uriOf(String name) {
            return URI.create("text://" + Path.of("/").resolve(name).toUri().getRawPath());
        }

        @Override
        public String getName() {
            return name;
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
