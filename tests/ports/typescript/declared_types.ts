// expect: pass float32 with --function typedByObject --op rms_norm
// expect: pass float32 with --function typedByCast --op rms_norm
// expect: pass float64 with --function keyed --op rms_norm
// expect: pass float32 with --function single --op rms_norm saying single(out, x, weight, d
// expect: pass float32 with --function rowsOfSingles --op rms_norm
// expect: pass float64 with --function generic --op rms_norm
// expect: pass float32 with --function generic --op rms_norm --dtype float32
// expect: pass float64 with --function withOptions --op rms_norm saying epsilon: epsilon
// expect: pass float64 with --function overloaded --op rms_norm
// expect: pass float32 with --function tensor --op rms_norm
// expect: pass float32 with --function matrix --op rms_norm
// expect: pass float32 with --function typedByVariable --op rms_norm
// expect: pass float32 with --function narrowResult --op rms_norm
// expect: pass float32 with --function shaped --op rms_norm saying {rows: rows, d: d}
// expect: fail with --function recursive --op rms_norm
// expect: fail with --function faultyForRowsOnly --op rms_norm
// expect: fail epsilon-value with --function ignoresOption --op rms_norm
// expect: error bind with --function foreign --op rms_norm saying tf.Tensor
import * as tf from "a-package-that-is-not-installed";
import type { Tensor } from "./siblings/types";
import { type Vector, meanSquare } from "./siblings/index.js";

type Rows<T> = ReadonlyArray<T>;
interface Tolerant {
  epsilon?: number;
}
interface Options extends Tolerant {
  readonly weight: readonly number[];
  label: string;
}
interface Matrix {
  rows: number;
  cols: number;
  data: Float32Array;
}

function plain(x: ArrayLike<number>, weight: ArrayLike<number>, eps: number): number[] {
  const scale = 1 / Math.sqrt(meanSquare(x) + eps);
  return Array.from<number, number>(x, (value, i) => value * scale * weight[i]!);
}

function single(o: Vector, x: Vector, weight: Vector, size: number, eps: number): void {
  o.set(plain(x.subarray(0, size), weight, eps));
}

const rowsOfSingles = (x: Rows<Vector>, weight: Vector, eps?: number): Vector[] =>
  x.map((row) => Float32Array.from(plain(row, weight, eps ?? 1e-6)));

function generic<T extends Float32Array | Float64Array>(x: T, weight: T, eps = 1e-6): T {
  const y = x.slice() as T;
  y.set(plain(x, weight, eps));
  return y;
}

async function withOptions(x: number[], options: Options): Promise<[number[], number]> {
  return [plain(x, options.weight, options.epsilon ?? 1e-6), x.length];
}

function overloaded(x: number[], weight: number[], eps: number): number[];
function overloaded(x: number[][], weight: number[], eps: number): number[][];
function overloaded(x: any, weight: number[], eps: number): any {
  return Array.isArray(x[0]) ? x.map((row) => plain(row, weight, eps)) : plain(x, weight, eps);
}

function flat(data: Vector, d: number, weight: Vector, eps: number): Vector {
  const y = new Float32Array(data.length);
  for (let at = 0; at < y.length; at += d) y.set(plain(data.subarray(at, at + d), weight, eps), at);
  return y;
}

function tensor(x: Tensor, weight: Tensor, eps: number): Tensor {
  const [, , d] = x.shape;
  return { data: flat(x.data, d, weight.data, eps), shape: [...x.shape] };
}

function matrix(x: Matrix, weight: Vector, eps: number): Matrix {
  return { ...x, data: flat(x.data, x.cols, weight, eps) };
}

type Norm = (x: Vector, weight: Vector, eps: number) => Vector;
const typedByVariable: Norm = (v, w, e) => flat(v, v.length, w, e);

function narrowResult(x: number[], weight: number[], eps: number): { y: Vector; size: number } {
  return { y: Float32Array.from(plain(x, weight, eps)), size: x.length };
}

function shaped(x: Vector, shape: [number, number, number], weight: Vector, eps: number): Vector {
  const [batch, steps, d] = shape;
  return flat(x.subarray(0, batch * steps * d), d, weight, eps);
}

function faultyForRowsOnly(x: number[] | number[][], weight: number[], eps: number) {
  if (Array.isArray(x[0])) return (x as number[][]).map((row) => plain(row, weight, eps));
  return plain(x as number[], weight, 2 * eps);
}

type Nested = number[] | Nested[];
function recursive(x: Nested, weight: number[], eps: number): Nested {
  if (typeof x[0] === "number") return plain(x as number[], weight, eps);
  return (x as Nested[]).map((inner) => recursive(inner, weight, 1e-6));
}

function ignoresOption(x: number[], weight: number[], options: Tolerant = {}): number[] {
  return plain(x, weight, 1e-6);
}

function foreign(x: tf.Tensor, weight: tf.Tensor): tf.Tensor {
  return tf.mul(tf.div(x, tf.sqrt(tf.add(tf.mean(tf.square(x), -1), 1e-6))), weight);
}

interface Backend {
  typedByObject(x: Float32Array, weight: Float32Array, eps: number): Float32Array;
}
const backend: Backend = {
  typedByObject(x, weight, eps) {
    return new Float32Array(plain(x, weight, eps));
  },
};

interface Callable {
  (x: Float32Array, weight: Float32Array, eps: number): Float32Array;
}
const typedByCast = ((x, weight, eps) => new Float32Array(plain(x, weight, eps))) satisfies Callable;

function keyed({ x, weight }: Record<"x" | "weight", number[]>, eps: number): number[] {
  return plain(x, weight, eps);
}

// no driver: it imports a package that is not installed.
