package normcheck.harness;

/** A request that has no result. It carries the status and the message of the reply. */
final class Failure extends Exception {
    private static final long serialVersionUID = 1;

    final int status;

    private Failure(int status, String message) {
        super(message);
        this.status = status;
    }

    static Failure raised(String description) {
        return new Failure(1, "raised " + description);
    }

    static Failure malformed(String message) {
        return new Failure(2, message);
    }

    static Failure notSetUp(String message) {
        return new Failure(4, message);
    }
}
