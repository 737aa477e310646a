file: driver.mjs
run: node driver.mjs
source: |
  import { readFileSync } from "node:fs";
  import { runInThisContext } from "node:vm";

  // For a file that exports nothing, and is meant for a <script> tag.
  const loadAsScript = () => runInThisContext(readFileSync("@PORT@", "utf8"));
  const port = await import("./@PORT@");
  @TOP@

  const [eps, ...numbers] = process.argv.slice(3).map(Number);
  const d = numbers.length / 3;
  const [x, gamma, beta] = [0, d, 2 * d].map((start) => numbers.slice(start, start + d));
  let y = x;
  @CALLS@
  console.log(y.join("\n"));
call: if (process.argv[2] === "@NAME@") { @CODE@ }
fixtures:
  heavy_constructor.js:
    top: loadAsScript();
    calls:
      Model.rmsNorm: y = Model.prototype.rmsNorm(x, gamma);
  rows_and_matrices.js:
    top: loadAsScript();
    calls:
      row: y = row(x, gamma, beta, eps);
      welford: "[y] = welford([x], gamma, beta, eps);"
      matrixInPlace: matrixInPlace([x], gamma, beta, eps);
      flat: y = flat(Float64Array.from(x), 1, d, gamma, beta, eps);
  matrix_class.mjs:
    # Before 20.19, Node must be told that a .js file is a module.
    build: |
      node -e "fs.writeFileSync('siblings/package.json', JSON.stringify({ type: 'module' }))"
    top: import { Matrix } from "./siblings/matrix.js";
    calls:
      LayerNorm: |
        const matrix = (values) => new Matrix(1, d).map((_, row, column) => values[column]);
        const norm = Object.assign(new port.LayerNorm(d, eps), { gamma: matrix(gamma), beta: matrix(beta) });
        [y] = norm.forward(matrix(x)).data;
  rms-norm.js:
    calls:
      rms_norm: y = port.default(x, gamma, eps);
  state.cjs:
    calls:
      Keeper: const norm = new port.Keeper(d); norm.weight = gamma; norm.forward(x); y = norm.output;
      second: "[, y] = port.second(x, gamma, eps);"
  arguments_and_results.cjs:
    calls:
      destructured: y = port.destructured(x, gamma, { eps });
      merged: y = await port.merged(x, gamma, { eps });
      lastAxis: y = port.lastAxis(x, [1, d], gamma, eps);
