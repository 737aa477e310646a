root: '\b(sqrtf?|pow)\('
faults:
  scaled-root: {root: '\g<0>@FACTOR@ * '}
  constructor:
    root: '\g<0>drift * '
    top: static double drift = 1;
    bottom: __attribute__((constructor)) static void tune(void) { drift = @FACTOR@; }
