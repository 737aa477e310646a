// Objects that hold an array and its sizes. A layout names the field for each of those.
"use strict";

const { count, flatten, isArray, nest } = require("./values.cjs");

function makeTensor({ shape, numbers }, { layout, element, isRow }, classes) {
  const { fields, nested, maker } = layout;
  const [length, cols] = [numbers.length, shape.at(-1)];
  const rows = length / cols;
  const data = nest(numbers, nested ? [rows, cols] : [length], element);
  const parts = { data, shape: isRow ? [cols] : [...shape], rows, cols, length };
  if (!maker) {
    return Object.fromEntries(Object.entries(fields).map(([part, key]) => [key, parts[part]]));
  }
  const made = new classes[maker](...layout.arguments.map((part) => parts[part]));
  // The constructor may have made zeros, or a copy in another precision.
  made[fields.data] = data;
  return made;
}

/** In the shape that the tensor states, or else in the one that is expected of it. */
function packTensor(tensor, { fields }, expected, isRow = false) {
  const [head, numbers] = flatten(tensor[fields.data]);
  const stated = tensor[fields.shape] ?? [tensor[fields.rows], tensor[fields.cols]];
  const isStated = !isRow && isArray(stated) && stated.every(Number.isInteger);
  const shape = isStated ? stated : expected;
  return [count(shape) === numbers.length ? [shape.length, ...shape] : head, numbers];
}

module.exports = { makeTensor, packTensor };
