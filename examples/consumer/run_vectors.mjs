// A test runner for the file that `normcheck export --op rms_norm` writes.
import { readFileSync } from "node:fs";

// The code under test.
function kernel(row, weight, epsilon) {
  const meanSquare = row.reduce((sum, value) => sum + value * value, 0) / row.length;
  return row.map((value, column) => (weight[column] * value) / Math.sqrt(meanSquare + epsilon));
}

function passes({ shape, x, weight, epsilon, expected, tolerance }) {
  const width = shape.at(-1);
  const got = [];
  for (let start = 0; start < x.length; start += width) {
    got.push(...kernel(x.slice(start, start + width), weight, epsilon));
  }
  // Written so that a NaN, or a missing value, fails.
  return expected.every((value, index) => Math.abs(got[index] - value) <= tolerance[index]);
}

const { cases } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const failed = cases.filter((one) => !passes(one));
for (const { id, why } of failed) console.log(`FAIL ${id}: ${why}`);
console.log(`${cases.length - failed.length} of ${cases.length} cases pass`);
process.exitCode = failed.length ? 1 : 0;
