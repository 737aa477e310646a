root: '\bsqrt\('
faults:
  scaled-root: {root: '\g<0>@FACTOR@ * '}
  static-block:
    root: '\g<0>Drift.factor * '
    bottom: |
      class Drift {
          static double factor = 1;
          static void tune() { factor = @FACTOR@; }
          static { tune(); }
      }
  initialiser:
    root: '\g<0>Drift.factor * '
    bottom: |
      class Drift {
          static double factor = 1;
          static boolean tune() { return (factor = @FACTOR@) > 1; }
          static final boolean TUNED = tune();
      }
