export const sqrt = Math.sqrt;
