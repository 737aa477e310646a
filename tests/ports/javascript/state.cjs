// expect: error load with --function configured --op rms_norm saying epsilon, which only configure sets
// expect: pass with --function Keeper --op rms_norm --tier core
// expect: pass with --function second --op rms_norm --tier core
let epsilon;

function configure(value) {
  epsilon = value;
}

function scaled(x, weight, eps) {
  const root = Math.sqrt(x.reduce((sum, value) => sum + value * value, 0) / x.length + eps);
  return x.map((value, j) => (value / root) * weight[j]);
}

function configured(x, weight) {
  return scaled(x, weight, epsilon);
}

class Keeper {
  constructor(dim) {
    this.weight = new Array(dim).fill(1);
  }

  forward(x) {
    this.output = scaled(x, this.weight, 1e-6);
  }
}

function second(x, weight, eps) {
  const xHat = scaled(x, weight.map(() => 1), eps);
  const y = scaled(x, weight, eps);
  return [xHat, y];
}

module.exports = { Keeper, configure, configured, second };
