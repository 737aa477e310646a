#!/usr/bin/env node
// expect: pass layer_norm rms_norm
// expect: error load with --import-module saying cannot import a-package-that-is-not-installed
import { train } from "a-package-that-is-not-installed";
import { strict as assert } from "node:assert";
import { createRequire } from "node:module";
import { mean, plot } from "./siblings/statistics";
import settings from "./siblings/settings.json";

const require = createRequire(import.meta.url);
const { meanSquare } = require("./siblings/squares.cjs"),
  weights = require("./weights-that-are-missing.json");

let epsilon;
const epsilons = {};
const { sqrt } = await import("./siblings/roots.mjs");
function setUp(table) {
  epsilon = settings.epsilon;
  table.rms = 1e-6;
}
setUp(epsilons);

export default function layerNorm(x, gamma, beta) {
  assert.equal(x.length, gamma.length);
  const centre = mean(x);
  const root = sqrt(meanSquare(x.map((value) => value - centre)) + epsilon);
  return x.map((value, i) => ((value - centre) / root) * gamma[i] + beta[i]);
}

const scaled = (x, weight) => {
  const root = sqrt(meanSquare(x) + epsilons.rms);
  return x.map((value, i) => (value / root) * weight[i]);
};
export { scaled as rmsNorm };

export function layerNormBackward(dout, x, gamma) {
  return train(dout, x, gamma);
}

function main() {
  epsilon = 0.5;
  plot(layerNorm([1, 2], weights.gamma, weights.beta));
}

document.querySelector("button").addEventListener("click", () => (epsilon = 1));
const x = train();
if (process.argv[1] === import.meta.filename) main();
process.exit(3);

// no driver: it imports a package that is not installed.
