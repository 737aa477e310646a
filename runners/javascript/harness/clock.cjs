// Limits the time of a script's own program, and keeps that program from ending the harness.
"use strict";

const vm = require("node:vm");

const SECONDS = 2;
const LONGEST_TIMER = 2 ** 31 - 1;
const { setImmediate, setTimeout, clearTimeout } = globalThis;

class OutOfTime extends Error {}

class Clock {
  complaint = `the top level ran for more than ${SECONDS} s (--import-module waits for it)`;
  milliseconds;
  #turn;
  #isInTurn = false;

  constructor(isLimited) {
    this.milliseconds = isLimited ? SECONDS * 1000 : LONGEST_TIMER;
  }

  /** Awaits `start()`, or throws OutOfTime. */
  run(start) {
    const deadline = Date.now() + this.milliseconds;
    let timer, settle;
    return new Promise((resolve, reject) => {
      const end = (action) => {
        settle ??= action;
        // What follows the load must not run inside a turn, where it would be timed too.
        if (!this.#isInTurn) settle();
      };
      const expire = () => reject(new OutOfTime());
      timer = setTimeout(end, this.milliseconds, expire);
      this.#turn = (task) =>
        setImmediate(() => {
          this.#isInTurn = true;
          // The promises that the task settles are followed up at once, and so within the limit.
          const isDone = within(deadline - Date.now(), () => [task(), process._tickCallback()]);
          this.#isInTurn = false;
          (isDone ? settle : expire)?.();
        });
      this.#turn(() =>
        start().then(
          (value) => end(() => resolve(value)),
          (error) => end(() => reject(error)),
        ),
      );
    }).finally(() => {
      clearTimeout(timer);
      this.#turn = undefined;
    });
  }

  /** To await in place of `value`: what follows input or output then comes under the limit too. */
  awaited(value) {
    const nextTurn = () => this.#turn && !this.#isInTurn && new Promise(this.#turn);
    return this.#turn ? Promise.resolve(value).finally(nextTurn) : value;
  }
}

/** Whether the task ended in time. V8 stops it otherwise, and runs no `catch` or `finally`. */
function within(milliseconds, task) {
  Object.defineProperty(globalThis, "$normcheckTask", { value: task, configurable: true });
  try {
    vm.runInThisContext("$normcheckTask()", { timeout: Math.max(1, milliseconds) });
    return true;
  } catch (error) {
    if (error?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return false;
  }
}

/** Timers that are set while `isLoading()` still fire, until one of them runs too long. */
function limitTimers(isLoading) {
  let areLive = true;
  for (const name of ["setImmediate", "setInterval", "setTimeout"]) {
    globalThis[name] = new Proxy(globalThis[name], {
      apply(set, _, [callback, ...rest]) {
        function limited(...given) {
          areLive &&= within(SECONDS * 1000, () => callback.apply(this, given));
        }
        return set(isLoading() ? limited : callback, ...rest);
      },
    });
  }
}

module.exports = { Clock, OutOfTime, limitTimers };
