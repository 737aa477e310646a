export function rmsNorm(x: number[][], weight: number[], epsilon = 1e-6): number[][] {
  return x.map((row) => {
    const meanSquare = row.reduce((sum, value) => sum + value * value, 0) / row.length;
    const scale = 1 / Math.sqrt(meanSquare + epsilon);
    return row.map((value, i) => weight[i] * value * scale);
  });
}
