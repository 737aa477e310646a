schema_version: 1
op: layer_norm
formula: y = gamma * (x - mean) / sqrt(variance + epsilon) + beta, where variance divides by d
mathematics: layer_norm
# Compared without case or separators.
names: [layer_norm, layer_normalization, layer_normalisation]
near_names: [layer_normalize, layer_normalise, normalize_layer, normalise_layer, ln_forward, ln_fwd]

inputs:
  - name: x
outputs:
  - name: y
  - {name: mean, per: row, optional: true, aliases: [means, mu]}
  - name: rstd
    per: row
    optional: true
    conventions: [reciprocal-root, root, root-without-epsilon, spread, spread-plus-epsilon]
    aliases: [inv_std, inv_var, ivar, rsigma, std, var, variance, variances, rstds, mean_square]
parameters:
  - name: gamma
    neutral: 1
    aliases: [g, w, weight, weights, scale, scales, gain, gains, gammas, gam, alpha, a_2]
  - name: beta
    neutral: 0
    aliases: [b, bias, biases, shift, shifts, offset, offsets, betas, bet, b_2]
default_epsilon: 1e-5

variants:
  no-beta: {omits: beta}
  no-gamma: {omits: gamma, allows: [no-beta]}
  one-plus-weight: {adds_one_to: gamma}

tiers:
  core: {rank: 2, max_rows: 100, max_width: 128, max_magnitude: 100, max_epsilon: 0.001}

# docs/tolerance.md derives these.
tolerance:
  absolute: 1e-6
  fair_below: 1e-7
  bound: {per_column: 0.5, constant: 8, conditioning_constant: 16, max_conditioning: 0.25}
  precisions:
    float64: {bits: 53, min_exponent: -1022, max_exponent: 1023, underflow_exponent: -1022}
    float32: {bits: 24, min_exponent: -126, max_exponent: 127, underflow_exponent: -126}
    float16: {bits: 11, min_exponent: -14, max_exponent: 15, underflow_exponent: -25, accumulates_in: float32}
    bfloat16: {bits: 8, min_exponent: -126, max_exponent: 127, underflow_exponent: -126, accumulates_in: float32}

examples:
  - {name: one-two-three, x: [[1, 2, 3]], gamma: 1, beta: 0, output: [-1.224736, 0, 1.224736], decimals: 6}
  - {name: one-two-three-vector, x: [1, 2, 3], gamma: 1, beta: 0, output: [-1.224736, 0, 1.224736], decimals: 6}
  - {name: ones, x: [[1, 1, 1, 1]], gamma: 1, beta: 0, output: [0, 0, 0, 0], decimals: 6}
  - {name: fives, x: [[5, 5]], gamma: [2, 3], beta: [1, -1], output: [1, -1], decimals: 6}

# What a recipe leaves unsaid. These values are exact in every precision.
defaults:
  rows: 2
  width: 8
  x: {make: uniform, low: -3, high: 5, step: 0.03125}
  gamma: {make: distinct, low: -4, high: 4, step: 0.03125}
  beta: {make: distinct, low: -2, high: 2, step: 0.015625}

families:
  - name: constant
    why: "Zero variance: epsilon keeps the quotient finite, and the output is beta."
    tags: [zero-variance]
    cases:
      - {name: "{x}-by-{width}", each: {x: [5, -3.5, 0.1, 99.9], width: [2, 7, 64]}, rows: 1}
      - {name: "zeros-{width}", each: {width: [1, 4, 33]}, x: 0, tags: [all-zero]}
      - {name: width-one, x: [[3], [-0.5], [100]]}
      - {name: among-ordinary-rows, rows: 7, width: 5, x: {rows: [{}, 2.5, {}, 0, {}, -100, {}]}}
      - {name: before-ordinary-rows, rows: 4, width: 6, x: {rows: [0, {}, 7, {}]}}

  - name: width
    why: Every width, so that no unrolled loop, vector tail or fixed buffer goes untried.
    tags: [ordinary]
    cases:
      - {name: "d{width}", each: {width: {from: 2, to: 33}}, rows: 3}
      - {name: "d{width}", each: {width: {from: 34, to: 128}}, rows: 1, x: {set: {-1: 12}}}

  - name: wide
    why: Widths at the edges of blocks and of models. A large last value weighs in the statistics.
    tags: [ordinary]
    cases:
      - {name: "d{width}", each: {width: [129, 192, 257]}, x: {set: {-1: 24}}}
      - name: "d{width}"
        each: {width: [255, 256, 384, 511, 512, 513, 768, 1023, 1024, 1025, 2048, 2049, 4096, 4097]}
        rows: 1
        x: {set: {-1: 96}}

  - name: rows
    why: Every row has statistics of its own, however many there are.
    tags: [ordinary]
    cases:
      - {name: "n{rows}", each: {rows: {from: 1, to: 17}}, width: 4}
      - {name: "n{rows}", each: {rows: [31, 32, 33, 64, 65, 100]}, width: 4}
      - name: "square-{shape}"
        why: A square input lets the wrong axis broadcast without an error.
        each: {shape: [[2, 2], [3, 3], [8, 8]]}

  - name: rank
    why: The last axis is normalised at any rank, and axes of length 1 are kept.
    cases:
      - name: "{shape}"
        each:
          shape: [[1], [6], [2, 3, 4], [3, 3, 3], [1, 4, 5], [4, 1, 5], [3, 2, 1], [1, 1, 1], [1, 1, 6],
                  [2, 3, 2, 5], [2, 1, 3, 1, 4], [2, 2, 2, 2, 2]]

  - name: epsilon
    why: A variance below, near or above epsilon shows whether it is added, once, under the root.
    cases:
      - name: "{epsilon}-scale{exponent}"
        each: {epsilon: [1e-12, 1e-8, 1e-6, 1e-5, 1e-3], exponent: [-4, -8, -11, -15, -21]}
        width: 4
        x: {make: distinct, low: -7, high: 7, step: 1}
      - name: "magnified-{width}-scale{exponent}"
        why: Values near the root of epsilon, times 100, show the least thing that is added to a sum.
        each: {width: [1, 2], exponent: [-10, -20]}
        x: {make: distinct, low: -1, high: 2, step: 0.25}
        rows: 6
        gamma: 100
        epsilon: 9.094947017729282e-13  # Exact in float32.
      - {name: "large-{epsilon}", each: {epsilon: [0.01, 1]}, width: 4}
      - name: "alternating{exponent}"
        why: The output of [a, -a, a, -a] gives away the epsilon in effect.
        tags: [measures-epsilon]
        each: {exponent: [-2, -4, -6, -8, -10, -12, -14, -17, -20, -24]}
        x: [[1, -1, 1, -1]]
        gamma: 1
        beta: 0
      - {name: "plain-{shape}", each: {shape: [[3, 5], [2, 16], [5, 37]]}, exponent: -8, gamma: 1, beta: 0}

  - name: affine
    why: Each column has its own gamma and beta, of any sign and size.
    cases:
      - name: "large-{width}"
        why: A gamma of 100 magnifies small errors.
        each: {width: [2, 3, 16, 127]}
        gamma: {make: cycle, values: [100, -100]}
        beta: {make: distinct, low: -100, high: 100, step: 0.5}
      - {name: zero-gamma, gamma: 0}
      - {name: some-zeros, gamma: {set: {0: 0, 3: 0}}, beta: {set: {0: 0, 4: 0}}}
      - {name: negative-gamma, gamma: {low: -4, high: -0.25}}
      - {name: positive-weights, gamma: {low: 0.25, high: 4}, beta: {low: 0.25, high: 2}}
      - {name: tiny-gamma, gamma: {exponent: -16}, beta: 0}
      - {name: unit-gamma, gamma: 1}
      - {name: zero-beta, beta: 0}
      - {name: plain, rows: 4, gamma: 1, beta: 0}
      - {name: one-gamma-one-beta, gamma: 2.5, beta: -0.75}

  - name: offset
    why: A small spread on a large offset cancels in mean(x * x) - mean * mean.
    cases:
      - {name: four-decimals, x: [[99.9997, 99.9998, 99.9999, 100]], gamma: 1, beta: 0, epsilon: 1e-10}
      - name: "near-{offset}-by-{width}"
        each: {offset: [99.9, -99.9], width: [3, 8, 24]}
        rows: 4
        x: {low: -0.004, high: 0.004, step: 0.0001}
        gamma: {make: cycle, values: [100, -100]}
      - name: "far-{offset}"
        each: {offset: [10000.1, 1000000.1]}
        x: {low: -1, high: 1, step: 0.01}
      - name: "few-lower-{width}"
        each: {width: [33, 100]}
        x: {rows: [{make: cycle, values: [63.75], set: {1: 63.5, 17: 63.5, -1: 63.5}},
                   {make: cycle, values: [-99.5], set: {5: -99}}]}
      - {name: "fine-{width}", each: {width: [3, 8]}, rows: 4, offset: 99, x: {low: 0, high: 0.0625, step: 0.000244140625}}
      - {name: "4096", x: [[4096, 4097]], gamma: 1, beta: 0}
      - {name: "40000", x: [[40000, 40001, 40002, 40003]], gamma: 1, beta: 0}

  - name: spike
    why: One value among zeros gives the largest output there is, which shows clipping and narrow temporaries.
    cases:
      # This epsilon is exact in float32, so that a port is not blamed for rounding it.
      - {name: small, rows: 1, width: 128, x: {make: cycle, values: [0], set: {40: 0.025}}, gamma: 100, beta: 0, epsilon: 7.62939453125e-06}
      - name: "large-{width}"
        each: {width: [5, 128]}
        x: {rows: [{make: cycle, values: [0], set: {0: 100}}, {make: cycle, values: [0], set: {-1: -100}}]}
        gamma: {make: cycle, values: [100, -99]}
        beta: {make: cycle, values: [100, -100, 50]}
      - {name: wide, rows: 1, width: 520, x: {make: cycle, values: [0], set: {300: 8}}, gamma: 2, beta: 0}

  - name: magnitude
    why: Very small and very large values overflow or vanish in a temporary that is too narrow.
    cases:
      - {name: "scale{exponent}", each: {exponent: [-66, -40, -14, 4, 7, 12, 20, 32, 56, 66]}}
      - {name: limits, x: [[100, -100, 100, -100], [100, 100, 100, -100]]}
      - {name: large-sum, rows: 1, width: 128, x: {low: 64, high: 100, step: 0.5}}
      - {name: larger-sum, rows: 1, width: 128, x: {low: 512, high: 1020, step: 4}}
      - {name: long-sum, rows: 1, width: 640, x: {low: 1, high: 1.75, step: 0.25}}
      - name: unlike-rows
        why: A large row must leave no trace in the small ones beside it.
        rows: 5
        x: {rows: [{exponent: 4}, {exponent: -12}, {exponent: 3}, {exponent: -7}, {}]}
      - {name: large-then-tiny-rows, rows: 6, width: 16, x: {rows: [{exponent: 4}, {low: -0.125, high: 0.125, exponent: -19}]}, epsilon: 1e-12}
      - {name: very-unlike-rows, rows: 4, x: {rows: [{exponent: 40}, {}, {exponent: -30}, {exponent: -8}]}}
      - name: outlier-channels
        why: Trained models have a few channels 1,000 times the rest.
        width: 96
        x: {set: {7: 3008, 58: -2496}}

  - name: digits
    why: Values that need every digit of their type show a conversion to a narrower one.
    cases:
      - name: "decimal-{width}"
        each: {width: [2, 5, 19]}
        x: {low: -100, high: 100, step: 1e-7}
        gamma: {make: uniform, low: -100, high: 100, step: 1e-7}
        beta: {make: uniform, low: -100, high: 100, step: 1e-7}
      - {name: decimal-small, x: {low: -0.01, high: 0.01, step: 1e-11}, gamma: 100}
      - name: "24-bit-{width}"
        each: {width: [3, 10]}
        x: {low: -4, high: 4, step: 2.384185791015625e-07}
        gamma: {make: uniform, low: -4, high: 4, step: 2.384185791015625e-07}
        beta: {make: uniform, low: -4, high: 4, step: 2.384185791015625e-07}
      - name: "11-bit-{width}"
        each: {width: [3, 10]}
        rows: 4
        x: {low: 2, high: 4, step: 0.001953125}
        gamma: {make: uniform, low: -4, high: 4, step: 0.001953125}
        beta: {make: uniform, low: -1, high: 1, step: 0.00048828125}

  - name: shortcut
    why: Values that invite a fast path or a cache, which is not quite the formula.
    cases:
      - {name: normalised, x: [[1, -1, 1, -1], [-1, -1, 1, 1]], gamma: [100, -100, 50, 2], epsilon: 1e-3}
      - {name: normalised-large-epsilon, x: [[1, -1, 1, -1]], epsilon: 0.25}
      - name: "nearly-normalised-{offset}"
        each: {offset: [0, 0.0000005, 0.00005, 0.005]}
        x: {make: standardised}
        gamma: 100
      - {name: unit-variance, x: [[3, 1, 3, 1], [0, 2, 2, 0]]}
      - {name: zero-mean, x: [[3, -1, -2, 0], [0.5, -0.25, -0.25, 0]]}
      - {name: "nearly-zero-mean{exponent}", each: {exponent: [0, -10]}, x: [[3, -1, -2, 0.00000095367431640625], [3, -1, -2, 0.0009765625]], gamma: 100}
      - {name: nearly-constant, x: [[1, 1, 1, 1.0000001], [2, 2.00001, 2, 2], [0, 0, 1e-9, 0]], gamma: 100}
      - {name: padded, x: [[1, 4, -2, 0, 0, 0], [0, 0, 0, 3, -1, 5], [2, 0, 7, 0, 1, 0], [0, 0, 0, 0, 0, 0]]}
      - {name: equal-ends, x: [[2, 5, -1, 2], [3, 3, 7, 3], [4, 4, 4, 6], [6, 4, 4, 4]]}
      - {name: repeated-rows, x: [[1, 4, -2, 3], [1, 4, -2, 3], [1, 5, -3, 3], [1, 4, -2, 3], [1, 4, -2, 7], [9, 4, -2, 7]]}
      - {name: nearly-repeated-rows, x: [[1, 4, -2], [1, 4.0000003, -2], [1, 4.00002, -2], [1, 4.001, -2]], gamma: 100}
      - {name: mirrored-rows, x: [[1, 4, -2, 3], [3, -2, 4, 1], [-1, -4, 2, -3], [2, 8, -4, 6], [2, 5, -1, 4]]}
      - {name: palindrome, x: [[1, 5, -2, 5, 1], [-3, -1, 0, 1, 3]]}
      - {name: sorted, x: [[-3, -1, 0.5, 2, 7], [7, 2, 0.5, -1, -3]]}
      - {name: one-sign, x: {rows: [{low: 0.25, high: 6}, {low: -6, high: -0.25}]}}
      - {name: all-negative, x: {low: -6, high: -0.25}}
      - {name: whole-numbers, x: {low: -9, high: 9, step: 1}, gamma: {step: 1}, beta: {low: -5, high: 5, step: 1}}
      - {name: zeros-and-ones, x: [[0, 1, 1, 0, 1], [1, 0, 0, 0, 0], [-1, -1, 0, 1, -1]]}
      - {name: nearly-unit-gamma, gamma: {make: cycle, values: [1.0000076293945312, 0.9999923706054688]}, beta: 0}
      - {name: very-nearly-unit-gamma, rows: 1, width: 128, x: {make: cycle, values: [0], set: {3: 5}}, gamma: 1.0000005, beta: 0}
      - {name: nearly-zero-beta, gamma: 1, beta: {make: cycle, values: [0.00000762939453125, -0.000003814697265625]}}
      - {name: weights-plain-at-the-ends, gamma: {make: cycle, values: [1], set: {4: 3}}, beta: {make: cycle, values: [0], set: {5: 2}}}
      - {name: weights-plain-but-last, width: 40, gamma: {make: cycle, values: [1], set: {-1: 3}}, beta: {make: cycle, values: [0], set: {-1: 2}}}
      - {name: weights-plain-on-average, gamma: {make: cycle, values: [0.5, 1.5]}, beta: {make: cycle, values: [1, -1]}}
      - {name: signs-for-gamma, gamma: {make: cycle, values: [1, -1, -1]}, beta: 0}
      - {name: all-alike, x: [[1, 4, -2, 3]], gamma: [1, 4, -2, 3], beta: [1, 4, -2, 3]}

# Made at the sizes that a port's source names, from the first recipe that suits the precision and the width.
# Zeros come last, where a count of rows with a remainder never ends: a row that is skipped may be zeros too.
thresholds:
  - name: steep
    width: 384
    dtypes: [float64, float32]
    x: {rows: [{make: signed, low: 0.5, high: 1.5},
               {make: dense, low: -0.004, high: 0.004},
               {make: dense, low: -1.4, high: 1.4, set: {-1: -3009.7}},
               {make: dense, low: 4095, high: 4097},
               {make: dense, low: -5, high: 5, scale_every: {31: 200}, set: {0: 3009.7}},
               0.0078125,
               0]}
    <<: &distinct
      rounded: true
      epsilon: 3e-6
      gamma: {make: signed, low: 0.25, high: 4}
      beta: {make: dense, low: -2, high: 2}
  - name: mixed
    x: {rows: [{make: signed, low: 0.5, high: 1.5},
               {make: dense, low: -0.004, high: 0.004},
               {make: dense, low: -1.4, high: 1.4, set: {-1: -3009.7}},
               {make: dense, low: 11, high: 13},
               {make: dense, low: -5, high: 5, scale_every: {31: 200}, set: {0: 3009.7}},
               0.0078125,
               0]}
    <<: *distinct
  # Rows that invite a shortcut: nearly repeated, negative, of sum zero, sparse, nearly normalised, and nearly zero.
  - name: inviting
    tags: [crossed]
    x: {rows: [{make: dense, low: -2, high: 2, seed: a},
               {make: dense, low: -2, high: 2, seed: a, set: {-23: 90}},
               {make: dense, low: -6, high: -0.25},
               {make: balanced, low: -2, high: 2},
               {make: cycle, values: [0, 0, 0, 0, 0, 0, 0, 1.5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]},
               {make: signed, low: 1.0005, high: 1.0015},
               {make: dense, low: -0.0001, high: 0.0001}]}
    rounded: true
    epsilon: 1e-10
    gamma: {make: signed, low: 0.25, high: 4, scale_every: {53: 0}}
    beta: {make: dense, low: -2, high: 2}
  - name: plain-but-one
    tags: [crossed]
    rows: 2
    x: {make: signed, low: 0.5, high: 1.5}
    rounded: true
    gamma: {make: cycle, values: [1], set: {-23: 3}}
    beta: {make: cycle, values: [0], set: {-27: 2}}
  - name: loud
    tags: [crossed]
    rows: 2
    dtypes: [float64, float32, bfloat16]
    x: {rows: [{make: dense, low: -3000, high: 3000, set: {-23: -800000}}, {make: dense, low: -100000, high: 100000}]}
    <<: *distinct
    gamma: {make: dense, low: -4, high: -0.25}
    beta: {make: dense, low: -2, high: -0.125}
  - name: faint
    tags: [crossed]
    rows: 2
    x: {make: signed, low: 0.5, high: 1.5}
    rounded: true
    gamma: {make: dense, low: 0.002, high: 0.03}
    beta: {make: dense, low: -0.002, high: 0.002}
  - name: exact
    rows: 1
    width: 32768
    each: {width: [384, 512, 640, 1024, 1536, 1792, 2048, 2304, 2880, 3072, 3840, 5120, 5376, 6144, 6656, 8192, 12288, 14336, 18432]}
    x: {make: signed, low: 0.5, high: 1.5, scale_every: {509: 8}}
    tight_sums: 1.5
    <<: *distinct
  # Squares near 2^20 lose these steps altogether. At a width that is a power of two, right sums stay nearly exact.
  - name: offset
    rows: 1
    each: {width: [4096, 8192, 16384, 32768]}
    dtypes: [float32]
    x: {make: cycle, values: [0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0], set: {100: 8}}
    offset: 1024
    tight_sums: 6
    <<: &unweighted {gamma: 1, beta: 0, rounded: true}
  - name: far-offset
    rows: 1
    each: {width: [16384, 32768]}
    dtypes: [float64]
    x: {make: dense, low: -1, high: 1, set: {100: 5}}
    offset: 65536
    tight_sums: 2
    <<: *unweighted

# Built at each check and run in this order, because they are huge or are about the call itself.
run_time:
  - name: again
    why: The call before this one was nearly the same, and must leave no trace.
    cases:
      - {name: first, x: {seed: a}, gamma: {seed: a}, beta: {seed: a}}
      - {name: same, x: {seed: a}, gamma: {seed: a}, beta: {seed: a}}
      - {name: other-gamma, x: {seed: a}, gamma: {seed: b}, beta: {seed: a}}
      - {name: other-beta, x: {seed: a}, gamma: {seed: b}, beta: {seed: b}}
      - {name: other-x, x: {seed: b}, gamma: {seed: b}, beta: {seed: b}}
      - {name: one-other-value, x: {seed: b, set: {5: 7}}, gamma: {seed: b}, beta: {seed: b}}
      - {name: one-other-weight, x: {seed: b}, gamma: {seed: b, set: {5: 7}}, beta: {seed: b, set: {2: 7}}}
      - {name: "epsilon-{epsilon}", each: {epsilon: [1e-3, 1e-7]}, exponent: -8, x: {seed: b}, gamma: {seed: b}, beta: {seed: b}}
      - {name: "{shape}", each: {shape: [[4, 4], [2, 96], [6, 3], [1, 40], [9, 2], [3, 127]]}}

  - name: large
    why: The largest input of the core tier.
    tags: [ordinary]
    cases:
      - {name: 100x128, rows: 7, width: 128, repeat_rows_to: 100}

  - name: default-epsilon
    why: Epsilon is left out, so the port's default applies.
    cases:
      - {name: "scale{exponent}", each: {exponent: [0, -7, -10, -13]}, omit_epsilon: true}
      - {name: another-given, why: The next call leaves epsilon out., exponent: -8, epsilon: 1e-3}
      - {name: after-another, why: The call before gave another epsilon than the default., exponent: -8, omit_epsilon: true}

  - name: zero-epsilon
    why: An epsilon of 0 may be refused or replaced by a larger one. The formula still applies.
    tags: [full]
    cases:
      - {name: small-values, exponent: -10, epsilon: 0}

  - name: default-weights
    why: A weight is left out, and the rest of the formula still applies.
    cases:
      - {name: gamma, omit_weight: [gamma]}
      - {name: beta, omit_weight: [beta]}
      - {name: both, omit_weight: [gamma, beta]}
      - {name: gamma-35x64, shape: [35, 64], omit_weight: [gamma]}
      - {name: beta-35x64, shape: [35, 64], omit_weight: [beta]}
      - {name: gamma-other-epsilon, exponent: -8, epsilon: 1e-3, omit_weight: [gamma]}
      - {name: beta-other-epsilon, exponent: -8, epsilon: 1e-3, omit_weight: [beta]}
      - {name: both-other-epsilon, exponent: -8, epsilon: 1e-3, omit_weight: [gamma, beta]}

  - name: strides
    why: The input is a view that is not contiguous in memory.
    cases:
      - {name: "{layout}-{shape}", each: {layout: [strided, transposed], shape: [[3, 5], [2, 3, 4]]}}
      - {name: "row-sliced-{shape}", each: {shape: [[3, 5], [2, 3, 64]]}, layout: row-sliced}
      - {name: "{layout}-{shape}", each: {layout: [batch-sliced, swapped], shape: [[2, 3, 64], [3, 2, 2, 8]]}}
      - name: "{layout}-{shape}"
        why: Whole tiles of rows and columns may have code of their own.
        each: {layout: [strided, transposed, row-sliced], shape: [[35, 64]]}
      - {name: "{layout}-{shape}", each: {layout: [batch-sliced, swapped], shape: [[2, 35, 32]]}}
      - {name: broadcast-batch, shape: [2, 2, 8], x: {rows: [{seed: a}, {seed: b}]}, layout: broadcast}
      - {name: broadcast-steps, shape: [2, 2, 8], x: {rows: [{seed: a}, {seed: a}, {seed: b}, {seed: b}]}, layout: broadcast}
      - {name: "{layout}-other-epsilon", each: {layout: [strided, row-sliced]}, shape: [3, 5], exponent: -8, epsilon: 1e-3}

  - name: row-stride
    why: The rows lie further apart than their width.
    cases:
      - {name: 3x5, shape: [3, 5], row_stride: 8}
      - {name: 6x64, shape: [6, 64], row_stride: 80}
      - {name: 37x24, why: Rows in whole tiles lie apart too., shape: [37, 24], row_stride: 32}
      - {name: 35x64, shape: [35, 64], row_stride: 80}
      - {name: fused-qkv, why: The stride is a multiple of the width., shape: [6, 32], row_stride: 96}
      - {name: "only-{shifted}", each: {shifted: [x, out]}, shape: [6, 64], row_stride: 80}
      - {name: other-epsilon, shape: [3, 5], row_stride: 8, exponent: -8, epsilon: 1e-3}

  - name: unaligned
    why: Each buffer is aligned only to its element, and each by another amount.
    cases:
      - {name: "{shape}", each: {shape: [[3, 7], [2, 64], [3, 131], [1, 1024], [35, 64]]}, layout: unaligned}
      - {name: other-epsilon, shape: [2, 64], layout: unaligned, exponent: -8, epsilon: 1e-3}
      - name: "only-{shifted}"
        why: One buffer alone is not aligned, so a test of the others does not cover it.
        each: {shifted: [x, out, gamma, beta]}
        shape: [2, 1024]
        layout: unaligned
        tags: [on-cause]

  - name: reused
    why: The arrays of the call before come again, with new contents.
    cases:
      - {name: first, shape: [3, 16], layout: reused}
      - {name: second, shape: [3, 16], layout: reused}

  - name: aliased
    why: The output buffer is the input's.
    cases:
      - {name: "{shape}", each: {shape: [[3, 7], [2, 64], [3, 131], [1, 1024]]}, layout: aliased}
      - {name: 3x8200, shape: [3, 41], repeat_values: 200, layout: aliased}
      - {name: 263x24, shape: [7, 24], repeat_rows_to: 263, layout: aliased}
      - {name: other-epsilon, shape: [2, 64], layout: aliased, exponent: -8, epsilon: 1e-3}

  # The sizes are GPT-2's: most values near 1, a few channels up to 3,010, and weights from 0.004 to 17.4.
  - name: model
    why: Every digit of every value and weight counts, at the widths of real models.
    tags: [fuzzed]
    cases:
      - name: gpt2
        why: The activations of GPT-2, whose first token has a few massive values.
        shape: [3, 768]
        x: {rows: [{make: dense, low: -1.4, high: 1.4, set: {138: 787.3, 378: 47.1, 447: 3009.7}},
                   {make: dense, low: -5, high: 5, scale_every: {149: 20}},
                   {make: dense, low: -0.14, high: 0.14, scale_every: {149: 20}}]}
        <<: &trained
          rounded: true
          gamma: {make: dense, low: 0.004, high: 1.3, scale_every: {61: 13}}
          beta: {make: dense, low: -0.06, high: 0.06, scale_every: {67: 120}}
      - name: "d{width}"
        each: {width: [896, 1152, 1280, 1600, 2560, 3584, 4096, 4608, 7168, 16384]}
        rows: 1
        x: {make: signed, low: 0.5, high: 1.5, scale_every: {509: 8}}
        tight_sums: 1.5
        rounded: true
        gamma: {make: dense, low: 0.004, high: 17.4}
        beta: {make: dense, low: -4.2, high: 7.4}
      - name: "offset-{offset}-d{width}"
        why: A small spread on a large offset cancels in mean(x * x) - mean * mean.
        each: {offset: [4096], width: [2048, 8192]}
        <<: &offset
          rows: 1
          x: {make: dense, low: -1, high: 1, set: {700: 5}}
          gamma: 1
          beta: 0
          rounded: true
        dtypes: [float32]
        tight_sums: 6
      - name: "offset-{offset}-d{width}"
        why: A small spread on a large offset cancels in mean(x * x) - mean * mean.
        each: {offset: [131072], width: [2048, 8192]}
        <<: *offset
        dtypes: [float64]
        tight_sums: 2
      - name: one-rounding
        why: Weights that are powers of two apply exactly, so the output is rounded only once, to the nearest.
        shape: [12, 64]
        x: {make: balanced, low: -4, high: 4}
        gamma: {make: cycle, values: [1, 2, -0.5]}
        beta: 0
        rounded: true
        one_rounding: true

  - name: massive
    why: Trained models have a few values thousands of times the rest.
    tags: [fuzzed]
    cases:
      - name: first-column
        why: A sum that is shifted by the first value cancels when that value is far from the mean.
        shape: [8, 96]
        x: {make: dense, low: -1.4, high: 1.4, set: {0: 3009.7}}
        <<: *trained
      - name: 3x4096
        shape: [3, 4096]
        x: {rows: [{make: dense, low: -1.4, high: 1.4, scale_every: {509: 3000}},
                   {make: dense, low: -1.4, high: 1.4, scale_every: {31: 800}},
                   {make: dense, low: -1.4, high: 1.4, set: {0: -3009.7}}]}
        <<: *trained
      - name: d18432
        rows: 1
        width: 18432
        x: {make: dense, low: -1.4, high: 1.4, set: {11447: 3009.7}}
        <<: *trained

  - name: alike
    why: Rows that differ in just one column, far from either end, each have their own result.
    cases:
      - name: d100
        shape: [3, 100]
        x: {rows: [{seed: a}, {seed: a, set: {70: 40}}, {seed: a}]}
      - name: d768
        shape: [3, 768]
        x: {rows: [{seed: a}, {seed: a, set: {557: 96}}, {seed: a, set: {557: 96, 558: -96}}]}

  - name: sampled
    why: A look at the first row, or at a few columns, says nothing of the others.
    tags: [full]
    cases:
      - {name: plain-gamma-but-one, shape: [1, 300], gamma: {make: cycle, values: [1], set: {173: 3}}, beta: 0}
      - {name: plain-beta-but-one, shape: [1, 300], gamma: 1, beta: {make: cycle, values: [0], set: {173: 2}}}
      - {name: zeros-but-one, shape: [2, 300], x: {make: cycle, values: [0], set: {173: 3}}}
      - {name: constant-but-one, shape: [2, 300], x: {make: cycle, values: [1], set: {173: 3}}}
      - name: tame-first-row
        shape: [5, 96]
        x: {rows: [&tame {make: balanced, low: -2, high: 2}, {make: dense, low: -0.002, high: 0.002},
                   {make: dense, low: -900, high: 900}, 0, *tame]}
        rounded: true
      - name: tame-first-row-then-offset
        shape: [3, 24]
        x: {rows: [*tame, {make: dense, low: 4095, high: 4097}, *tame]}
        dtypes: [float64, float32]
        rounded: true

  - name: wide-and-hard
    why: A path for wide rows, or for many, must cope with the same values as any other.
    cases:
      - name: tiny-d12288
        epsilon: 3e-6
        shape: [1, 96]
        repeat_values: 128
        x: {make: dense, low: -0.002, high: 0.002}
        rounded: true
      - {name: zeros-d4224, shape: [2, 33], repeat_values: 128, x: {rows: [0, {low: -6, high: -0.25}]}}

  - name: epsilon-digits
    why: The largest output, of a row whose spread is near epsilon, shows epsilon's last digits.
    tags: [full]
    cases:
      - name: spike
        shape: [1, 128]
        x: {make: cycle, values: [0], set: {40: 0.5}}
        gamma: 100
        beta: 0
        epsilon: 1e-3

  - name: subnormal
    why: Subnormal values may be flushed to zero, but the output must be finite.
    tags: [fuzzed]
    cases:
      - {name: float64, exponent: -1030, dtypes: [float64], rounded: true}
      - {name: float32, exponent: -132, dtypes: [float32, bfloat16], rounded: true}

  - name: vanishing
    why: An output far below float16's range must become zero. A conversion by shifts may wrap there.
    cases:
      - name: float16
        dtypes: [float16]
        rounded: true
        x: [[4096, -4096, 0.00006103515625, -0.00006103515625, 0.00006103515625, -0.00006103515625]]
        gamma: {make: cycle, values: [1, 1, 1, 0.015625, 0.0009765625, 0.00006103515625]}
        beta: 0

  - name: negative-beta
    why: A test for weights that change nothing must go by the magnitude of beta.
    cases:
      - {name: unit-gamma, gamma: 1, beta: {low: -4, high: -0.25}}

  - name: negative-peak
    why: A row that is scaled by its greatest value, and not its greatest magnitude, overflows.
    cases:
      - {name: float32, dtypes: [float32, bfloat16], rounded: true, x: [[-3, -1, 1e-25, -2]]}

  - name: huge
    why: Sizes that outgrow a block, a buffer or a 16-bit index.
    tags: [ordinary]
    cases:
      - {name: "n{repeat_rows_to}", each: {repeat_rows_to: [129, 257, 1025]}, rows: 7, width: 4}
      - {name: "d{width}x{repeat_values}", each: {repeat_values: [89]}, width: 23}
      - {name: "d{width}x{repeat_values}", each: {repeat_values: [315]}, rows: 1, width: 13}
      - {name: "d{width}x{repeat_values}", each: {repeat_values: [1024]}, rows: 1, width: 5}
      - {name: "d{width}x{repeat_values}", each: {repeat_values: [529]}, rows: 1, width: 31}
      - {name: 260x130, rows: 7, width: 26, repeat_values: 5, repeat_rows_to: 260, tags: [large, on-cause]}
      - {name: n65537, rows: 7, width: 2, exponent: -9, repeat_rows_to: 65537, tags: [large]}
      - name: 347x768
        why: A batch that is large enough to start a port's threads, and that no count of them divides.
        tags: [large, fuzzed, on-cause]
        rows: 7
        width: 768
        repeat_rows_to: 347
      - {name: d131072, tags: [large], rows: 1, width: 128, repeat_values: 1024}
      - name: d131072-rising
        why: The parts of the row differ much, which shows a wrong merge of their statistics.
        tags: [large, on-cause]
        x: [[-1, 0.5, 2, 4.5]]
        repeat_values: 32768
      - name: d131072-row-sliced
        why: The call before had the same shape, and its result must outlive this one.
        tags: [large, on-cause]
        shape: [1, 128]
        repeat_values: 1024
        layout: row-sliced

  - name: nan
    why: A row with a NaN may be refused, but must not change the other rows, or later calls.
    cases:
      - {name: first-row, rows: 3, nan_row: 0}
      - {name: middle-row, rows: 5, width: 5, nan_row: 2}
      - {name: in-a-tile, shape: [35, 64], nan_row: 5, tags: [full]}
      - {name: afterwards, rows: 5, width: 5, tags: [full]}
