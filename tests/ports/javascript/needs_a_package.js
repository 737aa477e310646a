// expect: error load saying needs_a_package.js:2
const { norm } = require("a-package-that-is-not-installed");

const rmsNorm = (x, weight, eps) => x.map((value, i) => (value / norm(x, eps)) * weight[i]);
