export * from "./types";
export { default as meanSquare } from "./squares.ts";
export { train } from "a-package-that-is-not-installed";
