package normcheck.harness;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/** The two private pipes, on which each message follows its length. */
final class Frames {
    private final InputStream requests;
    private final OutputStream replies;
    private ByteBuffer reply = littleEndian(new byte[1 << 16]).position(Long.BYTES);

    Frames(String requestPath, String replyPath) throws IOException {
        requests = new BufferedInputStream(new FileInputStream(requestPath), 1 << 16);
        replies = new FileOutputStream(replyPath);
    }

    /** The next request, or null after the last. */
    ByteBuffer receive() throws IOException {
        byte[] length = new byte[Long.BYTES];
        if (requests.readNBytes(length, 0, length.length) < length.length) {
            return null;
        }
        byte[] content = new byte[Math.toIntExact(littleEndian(length).getLong())];
        boolean whole = requests.readNBytes(content, 0, content.length) == content.length;
        return whole ? littleEndian(content) : null;
    }

    Frames add(double... numbers) {
        int size = numbers.length * Double.BYTES;
        reserve(size);
        reply.asDoubleBuffer().put(numbers);
        reply.position(reply.position() + size);
        return this;
    }

    Frames add(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        reserve(bytes.length);
        reply.put(bytes);
        return this;
    }

    /** Forgets all that was added since the last reply. */
    Frames restart() {
        reply.position(Long.BYTES);
        return this;
    }

    void send() throws IOException {
        reply.putLong(0, reply.position() - Long.BYTES);
        replies.write(reply.array(), 0, reply.position());
        restart();
    }

    private void reserve(int size) {
        if (reply.remaining() < size) {
            reply = littleEndian(new byte[2 * reply.position() + size]).put(reply.flip());
        }
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
    }
}
