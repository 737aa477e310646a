// Nothing is declared, and JavaScript raises nothing on a wrong shape.
// expect: pass layer_norm float64 with --function row --op layer_norm
// expect: pass layer_norm with --function welford --op layer_norm
// expect: pass layer_norm with --function matrixInPlace --op layer_norm saying in place
// expect: pass layer_norm with --function flat --op layer_norm saying flat(x, rows, d, gamma
// expect: pass layer_norm float32 with --function flat --op layer_norm --dtype float32
// expect: pass layer_norm with --function pushes --op layer_norm
// expect: pass layer_norm with --function anyRank --op layer_norm
// expect: fail sample-variance with --function faultyRow --op layer_norm
// expect: fail epsilon-missing with --function faultyMatrixInPlace --op layer_norm
// expect: fail wrong-axis with --function faultyFlat --op layer_norm
// expect: fail with --function faultyForRowsOnly --op layer_norm
// expect: fail with --function strings --op layer_norm saying a string where a number was due
// expect: fail shape with --function pastTheEnd --op layer_norm

const sum = (values) => values.reduce((total, value) => total + value, 0);

function row(x, gamma, beta, eps = 1e-5) {
  const mean = sum(x) / x.length;
  const root = Math.sqrt(sum(x.map((value) => (value - mean) ** 2)) / x.length + eps);
  return x.map((value, i) => ((value - mean) / root) * gamma[i] + beta[i]);
}

function welford(rows, g, b, eps) {
  const result = [];
  for (const values of rows) {
    let mean = 0;
    let squares = 0;
    values.forEach((value, i) => {
      const step = value - mean;
      mean += step / (i + 1);
      squares += step * (value - mean);
    });
    const root = Math.sqrt(squares / values.length + eps);
    result.push(values.map((value, i) => (g[i] * (value - mean)) / root + b[i]));
  }
  return result;
}

function matrixInPlace(x, gamma, beta, eps) {
  for (let r = 0; r < x.length; r++) {
    const y = row(x[r], gamma, beta, eps);
    for (let i = 0; i < x[r].length; i++) x[r][i] = y[i];
  }
}

function flat(x, rows, d, gamma, beta, eps) {
  const out = new x.constructor(rows * d);
  for (let r = 0; r < rows; r++) {
    out.set(row(x.subarray(r * d, (r + 1) * d), gamma, beta, eps), r * d);
  }
  return out;
}

function pushes(out, x, gamma, beta, eps) {
  for (const values of x) out.push(row(values, gamma, beta, eps));
}

function anyRank(x, gamma, beta, eps) {
  if (Array.isArray(x[0])) return x.map((inner) => anyRank(inner, gamma, beta, eps));
  return row(x, gamma, beta, eps);
}

function faultyRow(x, gamma, beta, eps) {
  const mean = sum(x) / x.length;
  const root = Math.sqrt(sum(x.map((value) => (value - mean) ** 2)) / (x.length - 1) + eps);
  return x.map((value, i) => ((value - mean) / root) * gamma[i] + beta[i]);
}

function faultyMatrixInPlace(x, gamma, beta, eps) {
  matrixInPlace(x, gamma, beta, 0);
}

function faultyFlat(x, rows, d, gamma, beta, eps) {
  const mean = sum(x) / (rows * d);
  const root = Math.sqrt(sum(x.map((value) => (value - mean) ** 2)) / (rows * d) + eps);
  return x.map((value, i) => ((value - mean) / root) * gamma[i % d] + beta[i % d]);
}

function faultyForRowsOnly(x, gamma, beta, eps) {
  if (typeof x[0] === "number") return faultyRow(x, gamma, beta, eps);
  return welford(x, gamma, beta, eps);
}

function strings(x, gamma, beta, eps) {
  return row(x, gamma, beta, eps).map((value) => value.toFixed(9));
}

function pastTheEnd(out, x, gamma, beta, eps) {
  const y = row(x, gamma, beta, eps);
  for (let i = 0; i <= x.length; i++) out[i] = y[i] * 1;
}
