import { Timeout } from "../util/timeout.ts";
import { OutcomeUnknownError } from "../contracts/outcome.ts";
import type { Live } from "./request.ts";

/** A tool's or a step's time limit, and the signal that tells it of a timeout or a halt. */
export class Deadline {
  passed = false;
  readonly #what: string;
  readonly #ms: number;
  readonly #live: Live;
  #controller: AbortController | undefined;
  #signal: AbortSignal | undefined;

  constructor(what: "tool" | "step", ms: number, live: Live) {
    this.#what = what;
    this.#ms = ms;
    this.#live = live;
  }

  get over(): boolean {
    return this.passed || this.#live.aborted;
  }

  get signal(): AbortSignal {
    return this.#signal ??= AbortSignal.any([
      this.#live.signal,
      (this.#controller ??= new AbortController()).signal,
    ]);
  }

  /** Rejects at the limit, whether or not the tool heeds its signal. */
  race<T>(work: Promise<T>): Promise<T> {
    let timeout: Timeout;
    return new Promise<T>((resolve, reject) => {
      timeout = new Timeout(this.#ms, () => {
        const error = new OutcomeUnknownError(`The ${this.#what} timed out after ${this.#ms} ms.`);
        this.passed = true;
        reject(error);
        (this.#controller ??= new AbortController()).abort(error);
      });
      this.#live.onAbort(reject);
      work.then(resolve, reject);
    }).finally(() => timeout.cancel());
  }
}
