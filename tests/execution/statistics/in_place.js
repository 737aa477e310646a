function rmsNorm(x, weight, eps) {
  const scale = 1 / Math.sqrt(x.reduce((sum, v) => sum + v * v, 0) / x.length + eps);
  for (let i = 0; i < x.length; i++) x[i] *= scale * weight[i];
  const rstd = 1.0 * scale;
  return rstd;
}
