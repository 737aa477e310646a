// Serves one binding of a port over the two pipes. See docs/protocol.md.
"use strict";

const fs = require("node:fs");
const { Loader } = require("./loader.cjs");
const { Server } = require("./server.cjs");

const [planPath, requestPath, replyPath, index] = process.argv.splice(2);
const requests = fs.openSync(requestPath, "r");
const replies = fs.openSync(replyPath, "w");

function read(length) {
  const bytes = new Uint8Array(length);
  for (let filled = 0; filled < length;) {
    const count = fs.readSync(requests, bytes, filled, length - filled, null);
    if (count === 0) process.exit(0);
    filled += count;
  }
  return bytes.buffer;
}

function receive() {
  return read(Number(new DataView(read(8)).getBigUint64(0, true)));
}

function send(content) {
  const frame = Buffer.concat([Buffer.alloc(8), content]);
  frame.writeBigUInt64LE(BigInt(content.length));
  for (let sent = 0; sent < frame.length;) sent += fs.writeSync(replies, frame, sent);
}

async function main() {
  const { plans, bundles } = JSON.parse(fs.readFileSync(planPath, "utf8"));
  const plan = plans[index];
  const loader = new Loader(bundles[plan.bundle]);
  let server;
  let greeting = "normcheck 1";
  try {
    server = new Server(plan, await loader.start(), loader);
  } catch (error) {
    greeting = `error ${loader.describe(error)}`;
  }
  receive();
  send(Buffer.from(greeting));
  while (server) {
    send(await server.answer(new Float64Array(receive())));
    // Streams queue a callback for each print, which would pile up for want of a turn.
    await new Promise(process.nextTick);
  }
}

main();
