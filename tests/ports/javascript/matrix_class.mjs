// expect: pass layer_norm with --function LayerNorm
// expect: pass rms_norm with --function rmsNorm
// expect: fail shape with --function transposed --op rms_norm
import { Matrix } from "./siblings/matrix.js";

class Tensor {
  constructor(data, shape, requiresGrad = false) {
    this.data = data;
    this.shape = shape;
    this.grad = requiresGrad ? data.map(() => 0) : null;
  }

  get width() {
    return this.shape.at(-1);
  }
}

export class LayerNorm {
  constructor(features, eps = 1e-5) {
    this.gamma = new Matrix(1, features).map(() => 1);
    this.beta = new Matrix(1, features);
    this.eps = eps;
  }

  forward(x) {
    const means = x.rowMeans();
    const centred = x.map((value, r) => value - means[r]);
    const variances = centred.map((value) => value * value).rowMeans();
    return centred.map(
      (value, r, c) =>
        (value / Math.sqrt(variances[r] + this.eps)) * this.gamma.get(0, c) + this.beta.get(0, c),
    );
  }
}

export function rmsNorm(x, weight, eps) {
  if (!(x instanceof Tensor && weight instanceof Tensor)) throw new TypeError("tensors only");
  const out = new Tensor(new Float64Array(x.data.length), x.shape, Boolean(x.grad));
  for (let start = 0; start < x.data.length; start += x.width) {
    let squares = 0;
    for (let i = 0; i < x.width; i++) squares += x.data[start + i] ** 2;
    const root = Math.sqrt(squares / x.width + eps);
    for (let i = 0; i < x.width; i++)
      out.data[start + i] = (x.data[start + i] / root) * weight.data[i];
  }
  return out;
}

export function transposed(x, weight, eps) {
  return new Tensor(rmsNorm(x, weight, eps).data, [...x.shape].reverse());
}
