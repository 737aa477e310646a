// Compiles one file. As a program, it prints the syntax error of a file that has one.
"use strict";

const vm = require("node:vm");

const COMMONJS = ["exports", "require", "module", "__filename", "__dirname"];

/** An error whose message is complete. */
class LoadError extends Error {}

/** A function for CommonJS, and a vm.SourceTextModule for an ES module. */
function compile({ path, name, code, isModule }, options = {}) {
  try {
    return isModule
      ? new vm.SourceTextModule(code, { identifier: path, ...options })
      : vm.compileFunction(code, COMMONJS, { filename: path, ...options });
  } catch (error) {
    // Either report starts with FILE:LINE. That of a module is only to be had from --check.
    const report = isModule ? check(code) : error.stack;
    const line = Number(/:(\d+)$/m.exec(report)?.[1] ?? 1);
    throw new LoadError(`${name}:${Math.min(line, code.trimEnd().split("\n").length)}: ${error}`);
  }
}

function check(input) {
  const words = ["--input-type=module", "--check"];
  return String(require("node:child_process").spawnSync(process.execPath, words, { input }).stderr);
}

if (require.main === module) {
  try {
    compile(require(process.argv[2]));
  } catch (error) {
    console.log(error.message);
    process.exitCode = 1;
  }
}

module.exports = { COMMONJS, LoadError, compile };
