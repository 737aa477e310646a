function layerNorm(x, gamma, beta, epsilon = 1e-5) {
  return x.map((row) => {
    const mean = row.reduce((sum, value) => sum + value, 0) / row.length;
    const variance = row.reduce((sum, value) => sum + (value - mean) ** 2, 0) / row.length;
    const scale = 1 / Math.sqrt(variance + epsilon);
    return row.map((value, i) => gamma[i] * (value - mean) * scale + beta[i]);
  });
}

module.exports = { layerNorm };
