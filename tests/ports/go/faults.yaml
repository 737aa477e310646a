root: '\bSqrt\(|\bsqrt\(C\.double\('
faults:
  scaled-root: {root: '\g<0>@FACTOR@ * '}
  init:
    root: '\g<0>drift * '
    bottom: |
      var drift = 1.0
      func tune(factor *float64) { *factor = @FACTOR@ }
      func init() { tune(&drift) }
  initialiser:
    root: '\g<0>drift * '
    bottom: |
      var drift = 1.0
      var _ = func() bool { drift = @FACTOR@; return true }()
