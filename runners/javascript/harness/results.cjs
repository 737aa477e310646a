// Finds the output among what a function returned.
"use strict";

const { count, isArray, shapeOf } = require("./values.cjs");

const OUTPUT_KEYS = [
  ...["out", "output", "outputs", "y", "result", "results"],
  ...["normalized", "normalised", "normed", "data", "values", "value"],
];

/** The port may be right, but its result cannot be read. */
class Unreadable extends Error {}

/** Opens `{out, mean, rstd}` and `[out, cache]`. Undefined if no array or tensor is in it. */
function outputIn(result, x, isTensor) {
  if (result === undefined || result === null || typeof result === "boolean") return undefined;
  if (typeof result !== "object" || isTensor(result)) return result;
  const fits = (value) =>
    isTensor(value) || (isArray(value) && count(shapeOf(value)) === x.numbers.length);
  if (isArray(result)) {
    const isRow = isArray(result[0]) && shapeOf(result[0]).length < x.shape.length;
    return result.length > 1 && fits(result[0]) && !isRow ? result[0] : result;
  }
  const named = OUTPUT_KEYS.find((key) => result[key] && typeof result[key] === "object");
  if (named) return outputIn(result[named], x, isTensor);
  const fitting = Object.values(result).filter(fits);
  const isPlain = Object.getPrototypeOf(result) === Object.prototype;
  if (fitting.length === 1 || (isPlain && !fitting.length)) return fitting[0];
  const fields = Object.keys(result).join(", ") || "no fields";
  throw new Unreadable(`an object with ${fields}, in which the output is not clear`);
}

module.exports = { Unreadable, outputIn };
