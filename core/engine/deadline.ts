import { OutcomeUnknownError } from "../contracts/outcome.ts";
import { Timeout } from "../util/timeout.ts";
import type { Attempt } from "./action.ts";
import type { Abort } from "./request.ts";

/** A tool's or a step's time limit, and the signal that tells it of a timeout or a halt. */
export class Deadline implements Attempt {
  passed = false;
  hasBegun = true;
  readonly #what: string;
  readonly #ms: number | undefined;
  readonly #abort: Abort;
  #controller: AbortController | undefined;
  #signal: AbortSignal | undefined;

  constructor(what: "tool" | "step", ms: number | undefined, abort: Abort) {
    this.#what = what;
    this.#ms = ms;
    this.#abort = abort;
  }

  get over(): boolean {
    return this.passed || this.#abort.aborted;
  }

  get signal(): AbortSignal {
    return this.#signal ??= AbortSignal.any([
      this.#abort.signal,
      (this.#controller ??= new AbortController()).signal,
    ]);
  }

  /** Rejects at the limit, whether or not the tool heeds its signal. */
  race(work: () => unknown): unknown {
    const ms = this.#ms;
    if (ms === undefined) return work();
    let timeout: Timeout;
    return new Promise((resolve, reject) => {
      timeout = new Timeout(ms, () => {
        const error = new OutcomeUnknownError(`The ${this.#what} timed out after ${ms} ms.`);
        this.passed = true;
        reject(error);
        (this.#controller ??= new AbortController()).abort(error);
      });
      this.#abort.onAbort(reject);
      Promise.resolve(work()).then(resolve, reject);
    }).finally(() => timeout.cancel());
  }
}
