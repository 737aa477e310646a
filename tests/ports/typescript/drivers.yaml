file: driver.ts
needs: [esbuild]
build: esbuild --bundle --platform=node --outfile=driver.cjs driver.ts
run: node driver.cjs
source: |
  import "./@PORT@";
  import * as port from "./@PORT@";

  const [eps, ...numbers] = process.argv.slice(3).map(Number);
  const d = numbers.length / 3;
  const [x, gamma, beta] = [0, d, 2 * d].map((start) => numbers.slice(start, start + d));
  let y = x;
  @CALLS@
  console.log(y.join("\n"));
call: if (process.argv[2] === "@NAME@") { @CODE@ }
fixtures:
  whole_program.ts:
    calls:
      rmsNorm: y = port.rmsNorm(x, gamma, eps);
      layerNorm: y = port.layerNorm(x, gamma, beta);
