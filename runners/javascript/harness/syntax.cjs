// Compiles a file without running it, and prints its syntax error if it has one.
"use strict";

const fs = require("node:fs");
const { compile } = require("./loader.cjs");

try {
  compile(JSON.parse(fs.readFileSync(process.argv[2], "utf8")));
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
