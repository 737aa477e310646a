// expect: pass rms_norm
class Model {
  constructor(path) {
    this.checkpoint = require("fs").readFileSync(path);
  }

  rmsNorm(x, weight) {
    const root = Math.sqrt(x.reduce((sum, value) => sum + value * value, 0) / x.length + 1e-6);
    return x.map((value, at) => (weight[at] * value) / root);
  }
}
