// expect: pass rms_norm layer_norm float64
import meanSquare from "./siblings/squares";

enum Kind {
  Layer,
  Rms,
}

const epsilons = new Map<Kind, number>();

export function rmsNorm(x: number[], weight: number[], eps = epsilons.get(Kind.Rms)!): number[] {
  const root = Math.sqrt(meanSquare(x) + eps);
  return x.map((value, i) => (value / root) * weight[i]);
}

export function layerNorm(x: number[], gamma: number[], beta: number[]): number[] {
  const mean = x.reduce((sum, value) => sum + value, 0) / x.length;
  const centred = x.map((value) => value - mean);
  return rmsNorm(centred, gamma, epsilons.get(Kind.Layer)).map((value, i) => value + beta[i]);
}

epsilons.set(Kind.Layer, 1e-5).set(Kind.Rms, 1e-6);
