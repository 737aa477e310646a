export type Vector = Float32Array;

export interface Tensor {
  data: Vector;
  shape: number[];
  name?: string;
}
