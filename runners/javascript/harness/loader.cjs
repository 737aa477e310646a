// Runs the modules of a bundle. Their code calls the methods of Services as `$normcheck`.
"use strict";

const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");

const EVERYTHING = "*";
const GIVEN = ["$normcheck", "module", "exports", "require", "__filename", "__dirname"];
const ONLY_FOR_IMPORT = [
  "ERR_REQUIRE_ESM",
  "ERR_REQUIRE_ASYNC_MODULE",
  "ERR_PACKAGE_PATH_NOT_EXPORTED",
];

/** An error whose message is complete. */
class LoadError extends Error {}

function compile({ path: filename, name, code }) {
  // The inner function allows a top-level await, and a module's own `const require`.
  const body = `return (async function () {${code}\n}).call(exports);`;
  try {
    return vm.compileFunction(body, GIVEN, { filename });
  } catch (error) {
    // The stack of a syntax error starts with FILENAME:LINE.
    const line = parseInt(error.stack.slice(filename.length + 1), 10) || 1;
    const last = code.trimEnd().split("\n").length;
    throw new LoadError(`${name}:${Math.min(line, last)}: ${error}`);
  }
}

function define(object, getters) {
  for (const [key, get] of Object.entries(getters)) {
    Object.defineProperty(object, key, { get, enumerable: true, configurable: true });
  }
}

class Loader {
  #modules;
  #started = new Map();
  privates = [];
  offered = () => undefined;

  constructor(modules) {
    this.#modules = modules;
  }

  /** Gives `root`, the variable that holds the function, and the `classes` of its arguments. */
  async start() {
    await this.run(0);
    return this.offered();
  }

  async run(index) {
    if (!this.#started.has(index)) {
      const source = this.#modules[index];
      const services = new Services(this, source);
      this.#started.set(index, services);
      const { module, require } = services;
      const folder = path.dirname(source.path);
      await compile(source)(services, module, module.exports, require, source.path, folder);
    }
    return this.#started.get(index);
  }

  /** The error, and the last line of the port that it came through. */
  describe(error) {
    if (error instanceof LoadError) return error.message;
    const text =
      error instanceof Error
        ? `${error.name}: ${error.message}`
        : require("node:util").inspect(error);
    const [{ path: filename, name }] = this.#modules;
    const line = parseInt(String(error?.stack).split(`${filename}:`)[1], 10);
    return text.slice(0, 1000).split(/\s+/).join(" ") + (line ? ` (${name}:${line})` : "");
  }

  get(object, key) {
    return this.#private(object, key)?.get(object) ?? object[key];
  }

  set(object, key, value) {
    const field = this.#private(object, key);
    if (field) field.set(object, value);
    else object[key] = value;
  }

  #private(object, key) {
    return this.privates.find((field) => field.key === key && field.has(object));
  }
}

class Services {
  #loader;
  #source;
  module = { exports: {} };
  namespace = {};
  define = define;

  constructor(loader, source) {
    this.#loader = loader;
    this.#source = source;
    this.require = Module.createRequire(source.path);
  }

  get meta() {
    const filename = this.#source.path;
    return { url: pathToFileURL(filename).href, filename, dirname: path.dirname(filename) };
  }

  offer(get) {
    this.#loader.offered = get;
  }

  expose(key, has, get, set) {
    this.#loader.privates.push({ key, has, get, set });
  }

  publish(getters) {
    define(this.namespace, getters);
  }

  forward(name, value) {
    const keys = name === EVERYTHING ? Object.keys(value) : [name];
    for (const key of keys.filter((one) => !(one in this.namespace))) {
      this.publish({ [key]: () => (name === EVERYTHING ? value[key] : value) });
    }
  }

  enumerate(members, name, value) {
    if (typeof value === "number") members[value] = name;
    return (members[name] = value);
  }

  /** One export of a module, which is given by its index in the bundle or by its specifier. */
  async load([place, name, line]) {
    const where = `${this.#source.name}:${line}`;
    if (typeof place === "number") {
      const { namespace, module } = await this.#loader.run(place);
      return pick(Object.keys(namespace).length ? namespace : module.exports, name, where);
    }
    const loaded = await this.#external(place).catch((error) => {
      const [cause] = String(error.message).split("\n");
      const cure = "The function needs it: install it, or correct its path.";
      throw new LoadError(`${where}: cannot import ${place}: ${cause}. ${cure}`);
    });
    return pick(loaded, name, where);
  }

  /** `import()` from the module's own folder, for which Node 18 has no public interface. */
  import(specifier) {
    const place = `${this.#source.path}.cjs`;
    const importer = new Module(place);
    importer._compile(`module.exports = import(${JSON.stringify(String(specifier))});`, place);
    return importer.exports;
  }

  async #external(specifier) {
    try {
      return this.require(specifier);
    } catch (error) {
      if (!ONLY_FOR_IMPORT.includes(error.code)) throw error;
      return this.import(specifier);
    }
  }
}

function pick(exports, name, where) {
  if (name === EVERYTHING) return exports;
  if (name in Object(exports)) return exports[name];
  if (name === "default") return exports;
  throw new LoadError(`${where}: the module that it imports does not export ${name}`);
}

module.exports = { Loader, LoadError, compile };
