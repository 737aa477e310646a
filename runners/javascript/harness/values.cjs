// Between the protocol's numbers and JavaScript's values. A packed value is a list of pieces.
"use strict";

const NO_VALUE = [[-1]];
const MAX_RANK = 8;

/** The shape and the numbers of each value in a request. No value is undefined. */
function split(request) {
  const values = [];
  for (let at = 0; at < request.length;) {
    const rank = request[at++];
    if (rank < 0) {
      values.push(undefined);
      continue;
    }
    const shape = Array.from(request.subarray(at, (at += rank)));
    values.push({ shape, numbers: request.subarray(at, (at += count(shape))) });
  }
  return values;
}

function count(shape) {
  return shape.reduce((product, length) => product * length, 1);
}

function convert(value, slot) {
  if (value === undefined) return undefined;
  const { shape, numbers } = value;
  if (slot.kind === "boolean") return Boolean(numbers[0]);
  if (slot.kind === "array") return nest(numbers, shape, slot.element);
  return slot.axes ? [...numbers] : numbers[0];
}

function nest(numbers, shape, element) {
  let next = 0;
  function build(level) {
    if (level === shape.length - 1) return row(numbers, next, (next += shape[level]), element);
    const parts = [];
    for (let at = 0; at < shape[level]; at++) parts.push(build(level + 1));
    return parts;
  }
  return build(0);
}

function row(numbers, start, end, element) {
  if (element === "float64") return numbers.slice(start, end);
  if (element === "bits16") return new Uint16Array(numbers.subarray(start, end));
  // A Float32Array holds the 16-bit formats exactly.
  if (element) {
    const Typed = (element === "float16" && globalThis.Float16Array) || Float32Array;
    return new Typed(numbers.subarray(start, end));
  }
  const plain = [];
  for (let at = start; at < end; at++) plain.push(numbers[at]);
  return plain;
}

function isArray(value) {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** By its first elements. */
function shapeOf(value) {
  const shape = [];
  for (; isArray(value) && shape.length < MAX_RANK; value = value[0]) shape.push(value.length);
  return shape;
}

/** Throws if it is ragged or is not made of numbers. An element that was never set is NaN. */
function flatten(value) {
  const shape = shapeOf(value);
  if (!shape.length) return [[0, number(value, "an array")]];
  const numbers = new Float64Array(count(shape));
  let filled = 0;
  function visit(array, level) {
    if (!isArray(array) || array.length !== shape[level]) {
      throw new Error("a ragged result, whose rows differ in length");
    }
    for (let at = 0; at < array.length; at++) {
      if (level + 1 < shape.length) visit(array[at], level + 1);
      else numbers[filled++] = number(array[at], "a number");
    }
  }
  visit(value, 0);
  return [[shape.length, ...shape], numbers];
}

function number(value, due) {
  if (typeof value === "number") return value;
  if (value === undefined) return NaN;
  if (isArray(value)) throw new Error("a ragged result, with rows among its numbers");
  const what =
    value === null ? "null" : typeof value === "object" ? "an object" : `a ${typeof value}`;
  throw new Error(`${what} where ${due} was due`);
}

function join(pieces) {
  const whole = new Float64Array(pieces.reduce((total, piece) => total + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return Buffer.from(whole.buffer);
}

module.exports = { NO_VALUE, convert, count, flatten, isArray, join, nest, shapeOf, split };
