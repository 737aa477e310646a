// Answers one request: converts its values, calls the port, and writes back what it finds.
"use strict";

const { LoadError } = require("./loader.cjs");
const { Unreadable, outputIn } = require("./results.cjs");
const { makeTensor, packTensor } = require("./tensors.cjs");
const { NO_VALUE, convert, flatten, isArray, join, shapeOf, split } = require("./values.cjs");

const [OK, RAISED, MALFORMED, NOT_SET_UP] = [0, 1, 2, 4];
const SAME_AS = -2;

class Server {
  #plan;
  #loader;
  #classes;
  #holder;
  #key;
  #instance;

  constructor(plan, offer, loader) {
    this.#plan = plan;
    this.#loader = loader;
    this.#classes = offer?.classes;
    const keys = ["root", ...plan.keys];
    this.#key = keys.at(-1);
    // A method's keys end in "prototype" and its name, and its holder is the class.
    const way = keys.slice(0, plan.instance ? -2 : -1);
    const holder = (this.#holder = way.reduce((object, key) => object?.[key], offer));
    if (typeof (plan.instance ? holder : holder && loader.get(holder, this.#key)) !== "function") {
      throw new LoadError(
        "the function is not there once its file has run. Move it to the top level.",
      );
    }
  }

  async answer(request) {
    const plan = this.#plan;
    const sent = split(request);
    const renew = sent[plan.slots.length].numbers[0];
    let values, result;
    try {
      values = plan.slots.map((slot, at) =>
        slot.layout ? makeTensor(sent[at], slot, this.#classes) : convert(sent[at], slot),
      );
      if (plan.instance && (renew || !this.#instance)) this.#make(values);
    } catch (error) {
      const raised = this.#loader.describe(error);
      return failure(NOT_SET_UP, `could not be set up: a constructor raised ${raised}`);
    }
    try {
      const receiver = this.#instance ?? this.#holder;
      const given = resolveAll(plan.arguments, values);
      result = await this.#loader.get(receiver, this.#key).apply(receiver, given);
    } catch (error) {
      return failure(RAISED, `raised ${this.#loader.describe(error)}`);
    }
    try {
      const after = plan.slots.flatMap((slot, at) => pack(values[at], slot, sent[at]));
      return join([[OK], ...this.#packResult(result, values, sent[plan.x]), ...after]);
    } catch (error) {
      return failure(error instanceof Unreadable ? NOT_SET_UP : MALFORMED, `gave ${error.message}`);
    }
  }

  #make(values) {
    const { arguments: given, assignments } = this.#plan.instance;
    this.#instance = undefined;
    const made = new this.#holder(...resolveAll(given, values));
    for (const [key, { slot }] of Object.entries(assignments)) {
      const [held, value] = [this.#loader.get(made, key), values[slot]];
      const data = this.#plan.slots[slot].layout?.fields.data;
      // A tensor that the object made keeps its own shape, which may be [d] or [1, d].
      const isAlike = data && String(shapeOf(held?.[data])) === String(shapeOf(value[data]));
      if (isAlike) held[data] = value[data];
      else this.#loader.set(made, key, value);
    }
    this.#instance = made;
  }

  #packResult(result, values, x) {
    const { slots, hasOut } = this.#plan;
    const { layout } = slots[this.#plan.x];
    const isTensor = (value) => layout && isArray(value?.[layout.fields.data]);
    const output = hasOut ? undefined : outputIn(result, x, isTensor);
    if (output === undefined) return NO_VALUE;
    const same = slots.findIndex((slot, at) => slot.kind === "array" && values[at] === output);
    if (same >= 0) return [[SAME_AS, same]];
    if (!layout || shapeOf(output).length > 1) return flatten(output);
    return packTensor(
      isTensor(output) ? output : { [layout.fields.data]: output },
      layout,
      x.shape,
    );
  }
}

function pack(value, slot, sent) {
  if (slot.kind !== "array") return NO_VALUE;
  if (slot.layout) return packTensor(value, slot.layout, sent.shape, slot.isRow);
  return flatten(value);
}

function resolve(source, values) {
  if (!source.fields) return "slot" in source ? values[source.slot] : source.value;
  const fields = Object.entries(source.fields).map(([key, field]) => [key, resolve(field, values)]);
  if (source.axes) {
    return [...Array(source.axes - fields.length).fill(1), ...fields.map(([, size]) => size)];
  }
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
