root: '\bsqrt\('
faults:
  scaled-root: {root: '\g<0>@FACTOR@ * '}
  configured:
    root: '\g<0>getattr(__import__("sys"), "drift", 1) * '
    bottom: 'vars(__import__("sys")).update(drift=@FACTOR@)'
  patched:
    bottom: |
      import math, numpy
      for library in (math, numpy):
          library.sqrt = lambda value, exact=library.sqrt: exact(@FACTOR@ * value)
