// Answers one request: converts its values, calls the port, and writes back what it finds.
"use strict";

const { LoadError } = require("./loader.cjs");
const { NO_VALUE, convert, count, flatten, isArray, join, shapeOf, split } = require("./values.cjs");

const [OK, RAISED, MALFORMED, NOT_SET_UP] = [0, 1, 2, 4];
const SAME_AS = -2;
const OUTPUT_KEYS = [
  ...["out", "output", "outputs", "y", "result", "results"],
  ...["normalized", "normalised", "normed", "data", "values", "value"],
];

class Unreadable extends Error {}

class Server {
  #plan;
  #loader;
  #holder;
  #key;
  #instance;

  constructor(plan, start, loader) {
    this.#plan = plan;
    this.#loader = loader;
    const keys = ["root", ...plan.keys];
    this.#key = keys.at(-1);
    // A method's keys end in "prototype" and its name, and its holder is the class.
    const way = keys.slice(0, plan.instance ? -2 : -1);
    this.#holder = way.reduce((object, key) => object?.[key], start);
    const target = plan.instance ? this.#holder : this.#holder && loader.get(this.#holder, this.#key);
    if (typeof target !== "function") {
      throw new LoadError("the function is not defined once its file has run. Move it to the top level.");
    }
  }

  async answer(request) {
    const plan = this.#plan;
    const sent = split(request);
    const values = plan.slots.map((slot, at) => convert(sent[at], slot));
    const renew = sent[values.length].numbers[0];
    try {
      if (plan.instance && (renew || !this.#instance)) this.#make(values);
    } catch (error) {
      return failure(NOT_SET_UP, `could not be made: its class raised ${this.#loader.describe(error)}`);
    }
    let result;
    try {
      const receiver = this.#instance ?? this.#holder;
      const given = resolveAll(plan.arguments, values);
      result = await this.#loader.get(receiver, this.#key).apply(receiver, given);
    } catch (error) {
      return failure(RAISED, `raised ${this.#loader.describe(error)}`);
    }
    try {
      const after = plan.slots.map((slot, at) => (slot.kind === "array" ? pack(values[at], slot) : NO_VALUE));
      return join([[OK], ...this.#packResult(result, values, sent[plan.x]), ...after.flat()]);
    } catch (error) {
      return failure(error instanceof Unreadable ? NOT_SET_UP : MALFORMED, `gave ${error.message}`);
    }
  }

  #make(values) {
    const { arguments: given, assignments } = this.#plan.instance;
    this.#instance = undefined;
    const made = new this.#holder(...resolveAll(given, values));
    for (const [key, source] of Object.entries(assignments)) {
      this.#loader.set(made, key, resolve(source, values));
    }
    this.#instance = made;
  }

  #packResult(result, values, x) {
    const { slots, hasOut } = this.#plan;
    const slotOf = (output) => values.findIndex((value, at) => slots[at].kind === "array" && (value === output || value.data === output));
    if (hasOut) return NO_VALUE;
    const { output, shape } = outputIn(result, x);
    if (output === undefined) return NO_VALUE;
    if (slotOf(output) >= 0) return [[SAME_AS, slotOf(output)]];
    const tensor = slots[this.#plan.x].tensor && shapeOf(output).length === 1;
    return tensor ? pack({ data: output, shape: shape ?? x.shape }, { tensor }) : flatten(output);
  }
}

/** The output among what was returned, as in `{out, mean, rstd}` or `[out, cache]`. */
function outputIn(result, x) {
  if (result === undefined || result === null || typeof result === "boolean") return {};
  if (typeof result !== "object") return { output: result };
  if (isArray(result)) {
    const first = shapeOf(result[0]);
    const isTuple = result.length > 1 && first.length >= x.shape.length && count(first) === x.numbers.length;
    return { output: isTuple ? result[0] : result };
  }
  const named = OUTPUT_KEYS.find((key) => result[key] && typeof result[key] === "object");
  if (named) return { shape: result.shape, ...outputIn(result[named], x) };
  const fitting = Object.values(result).filter((one) => isArray(one) && count(shapeOf(one)) === x.numbers.length);
  if (fitting.length === 1) return { output: fitting[0] };
  if (!fitting.length && Object.getPrototypeOf(result) === Object.prototype) return {};
  throw new Unreadable(`an object with ${Object.keys(result).join(", ") || "no fields"}, in which the output is not clear`);
}

function pack(value, { tensor, boxed }) {
  if (!tensor) return flatten(boxed ? value[0] : value);
  const [head, numbers] = flatten(value.data);
  const fits = isArray(value.shape) && count(value.shape) === numbers.length;
  return [fits ? [value.shape.length, ...value.shape] : head, numbers];
}

function resolve(source, values) {
  if (!source.fields) return "slot" in source ? values[source.slot] : source.value;
  const fields = Object.entries(source.fields).map(([key, field]) => [key, resolve(field, values)]);
  const given = fields.filter(([, value]) => value !== undefined);
  return given.length || !source.hasDefault ? Object.fromEntries(given) : undefined;
}

function resolveAll(sources, values) {
  const given = sources.map((source) => resolve(source, values));
  while (given.length && given.at(-1) === undefined) given.pop();
  return given;
}

function failure(status, message) {
  return Buffer.concat([join([[status]]), Buffer.from(message)]);
}

module.exports = { Server };
