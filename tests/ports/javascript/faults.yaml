root: '\bsqrt\('
faults:
  scaled-root: {root: '\g<0>@FACTOR@ * '}
  configured:
    root: '\g<0>(globalThis.drift ?? 1) * '
    bottom: ";Object.assign(globalThis, { drift: @FACTOR@ });"
  patched:
    top: "((exact) => (Math.sqrt = (value) => exact(@FACTOR@ * value)))(Math.sqrt);"
