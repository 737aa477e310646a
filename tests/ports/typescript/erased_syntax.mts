// expect: pass layer_norm rms_norm float64
import assert = require("node:assert");

declare const DEBUG: boolean;
declare module "elsewhere" {
  export function layerNorm(x: number[]): number[];
}

const enum Power {
  Zero,
  One,
  Two = One << 1,
  "in quotes" = "text",
}

interface Layer {
  forward(x: number[][]): number[][];
}

namespace Page {
  export const title = document.title;
}

namespace Norms.Parts {
  export const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);
}

namespace Norms {
  export const EPSILON = 1e-6 satisfies number;
}

export namespace Norms {
  import sum = Parts.sum;

  export function rmsNorm(this: void, x: number[], weight: number[], eps = EPSILON): number[] {
    const square = <T,>(
      value: T,
    ): Extract<
      T,
      number
    > => ((<number>value) ** Power.Two) as never;
    const root = Math.sqrt(sum(x.map(square)) / x.length + eps);
    return x.map((value, i) => (value / root) * weight[i]!);
  }
}

abstract class Module<T = number> {
  protected abstract readonly name: string;
  declare parent?: Module;
  abstract forward(x: T[][]): T[][];
  [key: string]: unknown;
}

export default class LayerNorm extends Module<number> implements Layer {
  protected readonly name = Power["in quotes"];
  private gamma: number[] = new Array<number>(this.size).fill(Power.One)
  #beta = new Array<number>(this.size).fill(Power.Zero);
  cache!: number[];

  constructor(
    private readonly size: number,
    public eps: number = 1e-5,
  ) {
    super();
    assert(this.gamma.length === size && Power[Power.Two] === "Two");
  }

  public override forward(x: number[][]): number[][] {
    return x.map((row) => {
      let mean!: number;
      mean = Norms.Parts.sum(row) / this.size;
      const variance = Norms.Parts.sum(row.map((value) => (value - mean) ** 2)) / this.size;
      const root = Math.sqrt(variance + this.eps);
      return row.map((value, i) => ((value - mean) / root) * this.gamma[i] + this.#beta[i]);
    });
  }
}

// no driver: it needs a browser.
