// Answers one request: converts its values, calls the port, and writes back what it finds.
"use strict";

const { Held } = require("./held.cjs");
const { ALIASED, Layouts, REUSED } = require("./layouts.cjs");
const { Unreadable, narrowBits, outputIn, packMember } = require("./results.cjs");
const { boxed, dataOf, makeTensor, packTensor, placeOfData, unboxed } = require("./tensors.cjs");
const { NO_VALUE, convert, flatten, isArray, join, shapeOf, split } = require("./values.cjs");

const [OK, RAISED, MALFORMED, NOT_SET_UP, OVERWROTE] = [0, 1, 2, 4, 5];
const SAME_AS = -2;
const NARROWED = 9;

class Server {
  #plan;
  #port;
  #library;
  #layouts;
  #instance;
  #lastOutput;
  #held;

  constructor(plan, port, library) {
    this.#plan = plan;
    this.#port = port;
    this.#library = library;
    this.#layouts = new Layouts(plan);
    this.#held = new Held(Boolean(plan.instance));
  }

  async answer(request) {
    const plan = this.#plan;
    const sent = split(request);
    const [renew, layout] = sent.slice(plan.slots.length).map(({ numbers }) => numbers[0]);
    let values, result;
    try {
      values = plan.slots.map((slot, at) => this.#value(sent[at], slot));
      if (!this.#layouts.arrange(values, layout)) {
        return failure(NOT_SET_UP, "cannot be given x as out: they differ in type or shape");
      }
      if (plan.instance && (renew || !this.#instance)) this.#make(values);
    } catch (error) {
      const cause =
        this.#port.excuse(error) ?? `a constructor raised ${this.#port.describe(error)}`;
      return failure(NOT_SET_UP, `could not be set up: ${cause}`);
    }
    // An output may be a view of an array that is reused.
    if (layout === REUSED) this.#held.forget();
    const sample = this.#held.sample();
    let raised;
    try {
      const call = (callee, sources, saved) =>
        this.#port.call(callee, this.#instance, resolveAll(sources, values, saved));
      const saved = plan.forward && (await call(this.#port.forward, plan.forward.arguments));
      result = await call(this.#port.main, plan.arguments, saved);
      if (this.#library) result = this.#library.plain(result);
    } catch (error) {
      raised = { error };
    }
    const excuse = this.#port.excuse(raised?.error);
    if (excuse) return failure(NOT_SET_UP, `could not be called: ${excuse}`);
    if (raised) return failure(RAISED, `raised ${this.#port.describe(raised.error)}`);
    try {
      const hidden = layout === ALIASED && plan.out !== null ? plan.x : -1;
      const status = sample === this.#held.sample() ? OK : OVERWROTE;
      const output = this.#packResult(result, values, sent[plan.x]);
      const bundle = result === this.#lastOutput ? undefined : result;
      const after = plan.slots.flatMap((slot, at) => {
        if (slot.kind === "place") return this.#packFurther(slot, bundle);
        return at === hidden ? NO_VALUE : pack(values[at], slot, sent[at]);
      });
      return join([this.#narrowing(), [status], ...output, ...after]);
    } catch (error) {
      return failure(error instanceof Unreadable ? NOT_SET_UP : MALFORMED, `gave ${error.message}`);
    }
  }

  /** What a reply begins with if the output is narrower than a float64 x, or holds bits as x does. */
  #narrowing() {
    const { layout, element, kind } = this.#plan.slots[this.#plan.x];
    const bits = narrowBits((layout && dataOf(this.#lastOutput, layout)) ?? this.#lastOutput);
    const isWide = kind === "array" && (element || "float64") === "float64";
    return (bits < 0 ? element === "bits16" : bits && isWide) ? [NARROWED, bits] : [];
  }

  #value(sent, slot) {
    const { classes } = this.#port;
    if (slot.kind === "tfjs") return this.#library.make(sent);
    if (slot.layout) return makeTensor(sent, slot, classes);
    return boxed(convert(sent, slot), slot.box, classes);
  }

  #make(values) {
    const { arguments: given, assignments } = this.#plan.instance;
    this.#instance = undefined;
    this.#held.forget();
    const made = new this.#port.main.holder(...resolveAll(given, values));
    for (const [key, { slot }] of Object.entries(assignments)) {
      const [held, value] = [this.#port.get(made, key), values[slot]];
      const { layout } = this.#plan.slots[slot];
      const [holder, field] = layout ? placeOfData(held, layout) : [];
      const data = layout && dataOf(value, layout);
      // A tensor that the object made keeps its own shape, which may be [d] or [1, d].
      if (data && String(shapeOf(holder?.[field])) === String(shapeOf(data))) holder[field] = data;
      else this.#port.set(made, key, value);
    }
    this.#instance = made;
  }

  #packFurther({ path, inObject }, bundle) {
    const follow = (holder, key) => holder && this.#port.get(Object(holder), key);
    const member = path.reduce(follow, inObject ? this.#instance : bundle);
    const { layout } = this.#plan.slots[this.#plan.x];
    return packMember((layout && dataOf(member, layout)) ?? member);
  }

  #packResult(result, values, x) {
    const { slots, out } = this.#plan;
    const { layout, box } = slots[this.#plan.x];
    const isTensor = (value) => layout && isArray(dataOf(value, layout));
    const { held } = this.#plan.output;
    const given = held && !isArray(result) ? this.#port.get(this.#instance, held) : result;
    const output = out !== null ? undefined : outputIn(given, this.#plan.output, x, isTensor);
    this.#lastOutput = output;
    this.#held.add(output, x.shape);
    if (output === undefined) return NO_VALUE;
    const same = slots.findIndex((slot, at) => slot.kind === "array" && values[at] === output);
    if (same >= 0) return [[SAME_AS, same]];
    if (!layout || shapeOf(output).length > 1) return flatten(unboxed(output, box));
    if (isTensor(output)) return packTensor(output, layout, x.shape);
    return packTensor({ data: output }, { fields: { data: "data" } }, x.shape);
  }
}

function pack(value, slot, sent) {
  if (slot.kind !== "array") return NO_VALUE;
  if (slot.layout) return packTensor(value, slot.layout, sent.shape, slot.isRow);
  return flatten(unboxed(value, slot.box));
}

function resolve(source, values, saved) {
  if (source.saved) return source.saved.reduce((holder, key) => holder?.[key], saved);
  if (!source.fields) return "slot" in source ? values[source.slot] : source.value;
  const fields = Object.entries(source.fields).map(([key, field]) => [key, resolve(field, values)]);
  if (source.axes) {
    const sizes = fields.flatMap(([, size]) => size);
    return [...Array(Math.max(source.axes - sizes.length, 0)).fill(1), ...sizes];
  }
  const given = fields.filter(([, value]) => value !== undefined);
  return given.length || !source.hasDefault ? Object.fromEntries(given) : undefined;
}

function resolveAll(sources, values, saved) {
  const given = sources.map((source) => resolve(source, values, saved));
  while (given.length && given.at(-1) === undefined) given.pop();
  return given;
}

function failure(status, message) {
  return Buffer.concat([join([[status]]), Buffer.from(message)]);
}

module.exports = { Server };
