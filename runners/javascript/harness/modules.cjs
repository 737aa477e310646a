// One instance of the port's file and its siblings. V8 links them, and Node loads the packages.
"use strict";

const Module = require("node:module");
const { dirname, sep } = require("node:path");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");
const { COMMONJS, compile } = require("./syntax.cjs");

const EVERYTHING = "*";
/** Node 20 crashes if one is collected between its linking and its evaluation. */
const synthetics = [];

class Modules {
  #files;
  #startup;
  #compiled = new Map();
  #copies = [];

  constructor(files, startup) {
    this.#files = files;
    this.#startup = startup;
    // An earlier attempt leaves its own files behind, and any package that it was stopped in.
    for (const [path, { loaded }] of Object.entries(require.cache)) {
      if (path in files || !loaded) delete require.cache[path];
    }
  }

  /** Readies a file, and the ES modules that `require` will ask for, as it cannot wait. */
  async link(port) {
    const required = Object.values(this.#files).flatMap((file) => file.required);
    await this.#link(port);
    for (const path of required) await this.#link(this.#files[path]).catch(() => {});
  }

  /** Runs a linked file. The promise holds its exports in an array, as they may have a `then`. */
  async run(file) {
    if (file.isModule) await this.#compile(file).evaluate();
    return [this.#require(file)];
  }

  /** V8 cannot link to a module that Node has loaded, so its exports were copied. */
  staleCopy() {
    const stale = this.#copies.find(({ exports, name, value }) => !Object.is(exports[name], value));
    if (!stale) return undefined;
    const { specifier, name } = stale;
    const cure = `Write: const imported = await import("${specifier}"), and use imported.${name}`;
    return `${specifier} changed its export ${name}, which normcheck cannot follow. ${cure}`;
  }

  #compile(file) {
    if (!this.#compiled.has(file)) {
      if (!file.isGuarded) this.#startup.demandConfinement(file.name);
      const importModuleDynamically = (specifier) => this.#import(specifier, file);
      const initializeImportMeta = (meta) => Object.assign(meta, this.#meta(file));
      this.#compiled.set(file, compile(file, { importModuleDynamically, initializeImportMeta }));
    }
    return this.#compiled.get(file);
  }

  async #link(file) {
    const compiled = this.#compile(file);
    if (compiled.status !== "unlinked") return;
    await compiled.link(async (specifier, { identifier }) => {
      const importer = this.#files[identifier];
      const links = importer.imported[specifier] ?? [];
      try {
        return await this.#resolve(specifier, importer, links);
      } catch (error) {
        const lost = this.#startup.missImport(importer, specifier, links, error);
        return synthetic(namesIn(links), () => lost);
      }
    });
  }

  async #resolve(specifier, importer, links) {
    const sibling = this.#files[importer.siblings[specifier]];
    if (sibling?.isModule) return this.#compile(sibling);
    // CommonJS runs in its turn among the imports, unless it must first tell all its names.
    const isLazy = sibling && !links.some(({ name }) => name === EVERYTHING);
    const load = () => namespaceOf(this.#require(sibling), importer);
    if (isLazy) return this.#compile(sibling) && synthetic(namesIn(links), (name) => load()[name]);
    const exports = sibling ? load() : await this.#external(specifier, importer);
    return synthetic([...namesIn(links), ...Object.keys(exports)], (name) => {
      if (!(name in exports)) return exports.default?.[name];
      this.#copies.push({ specifier, exports, name, value: exports[name] });
      return exports[name];
    });
  }

  async #import(specifier, importer) {
    const sibling = this.#files[importer.siblings[specifier]];
    if (!sibling) return this.#external(specifier, importer, true);
    await this.#link(sibling);
    const module = await this.#resolve(specifier, importer, [{ name: EVERYTHING }]);
    if (module.status === "unlinked") await module.link(() => {});
    await module.evaluate();
    return module;
  }

  /** As Node imports it, or else as bundlers do, which need no suffix and no import attributes. */
  async #external(specifier, importer, mustBeModule = false) {
    const { require } = this.#commonJs(importer);
    if (Module.isBuiltin(specifier) && !mustBeModule)
      return namespaceOf(require(specifier), importer);
    this.#checkForeign(specifier, importer);
    // Node 18 has no public way to call import() on behalf of another file.
    const proxy = new Module(importer.path);
    proxy._compile("module.exports = (specifier) => import(specifier);", `${importer.path}.cjs`);
    return proxy.exports(specifier).catch(async (error) => {
      if (!/^ERR_(MODULE_NOT_FOUND|UNSUPPORTED_DIR|IMPORT_A)/.test(error?.code)) throw error;
      const exports = namespaceOf(require(specifier), importer);
      if (!mustBeModule) return exports;
      const module = synthetic(Object.keys(exports), (name) => exports[name]);
      await module.link(() => {});
      await module.evaluate();
      return module;
    });
  }

  /** A file of the user's own that was not prepared has no guards, and would run whole. */
  #checkForeign(specifier, importer) {
    if (this.#startup.mayRunAll || Module.isBuiltin(specifier)) return;
    let path = specifier;
    try {
      path = Module.createRequire(importer.path).resolve(specifier);
    } catch {
      if (/^[\w@][^:]*$/.test(specifier)) return; // A package, which is missing or only for import.
    }
    const isForeign = path.split(sep).includes("node_modules") || path.endsWith(".json");
    if (!isForeign) this.#startup.demandConfinement(specifier);
  }

  #require(file) {
    const compiled = this.#compile(file);
    if (file.isModule) {
      if (compiled.status === "linked") compiled.evaluate().catch(() => {});
      if (compiled.status === "errored") throw compiled.error;
      return compiled.namespace;
    }
    if (!require.cache[file.path]) {
      const given = this.#commonJs(file);
      require.cache[file.path] = given.module;
      compiled.apply(
        given.exports,
        COMMONJS.map((name) => given[name]),
      );
      given.module.loaded = true;
    }
    return require.cache[file.path].exports;
  }

  #commonJs(file) {
    const native = Module.createRequire(file.path);
    const require = (specifier) => {
      const sibling = this.#files[file.siblings[specifier]];
      if (sibling) return this.#require(sibling);
      this.#checkForeign(specifier, file);
      return native(specifier);
    };
    // With a parent, and as it is not require.main, it takes itself for a library.
    const own = Object.assign(new Module(file.path, module), { filename: file.path, require });
    const paths = { __filename: file.path, __dirname: dirname(file.path) };
    return { module: own, exports: own.exports, require: Object.assign(require, native), ...paths };
  }

  #meta(file) {
    const commonJs = this.#commonJs(file);
    const url = pathToFileURL(file.path).href;
    const resolve = (specifier) =>
      (specifier.startsWith(".")
        ? new URL(specifier, url)
        : pathToFileURL(commonJs.require.resolve(specifier))
      ).href;
    return {
      url,
      filename: file.path,
      dirname: dirname(file.path),
      main: false,
      resolve,
      commonJs,
    };
  }
}

function namesIn(links) {
  return links.map(({ name }) => name).filter((name) => name !== EVERYTHING);
}

/** What an `import` sees of CommonJS. TypeScript honours the mark of a compiled ES module. */
function namespaceOf(exports, importer) {
  const isCompiled = importer.isTyped && exports?.__esModule;
  return { ...exports, default: isCompiled ? exports.default : exports };
}

function synthetic(names, valueOf) {
  // Even a module that is imported only for its effects must be asked for something.
  const unique = [...new Set(["default", ...names])];
  const module = new vm.SyntheticModule(unique, function () {
    for (const name of unique) this.setExport(name, valueOf(name));
  });
  synthetics.push(module);
  return module;
}

module.exports = { Modules };
