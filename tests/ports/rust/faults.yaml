# Nothing runs before main, so no fault can come from start-up code.
root: '\.sqrt\(\)'
faults:
  scaled-root: {root: '.mul_add(@FACTOR@, 0.0).sqrt()'}
