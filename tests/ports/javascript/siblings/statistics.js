import { draw } from "a-package-that-is-not-installed";

export const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;
export const plot = (values) => draw(values);
