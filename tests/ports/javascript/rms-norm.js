// The file's name is the only name that this function has.
// expect: pass rms_norm
module.exports = (x, weight, eps) => {
  const root = Math.sqrt(x.reduce((total, value) => total + value * value, 0) / x.length + eps);
  return x.map((value, i) => (value / root) * weight[i]);
};
