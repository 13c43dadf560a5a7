import { Timeout } from "../../core/util/timeout.ts";
import { ToolInvocationError } from "../../core/data/errors.ts";
import type { Live } from "../../core/engine/request.ts";

/** A tool's time limit, and the signal that tells it of a timeout or a halt. */
export class Deadline {
  passed = false;
  readonly #ms: number;
  readonly #live: Live;
  #controller: AbortController | undefined;
  #signal: AbortSignal | undefined;

  constructor(ms: number, live: Live) {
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
    let alarm: Timeout;
    return new Promise<T>((resolve, reject) => {
      alarm = new Timeout(this.#ms, () => {
        const error = new ToolInvocationError(`The tool timed out after ${this.#ms} ms.`);
        this.passed = true;
        reject(error);
        (this.#controller ??= new AbortController()).abort(error);
      });
      this.#live.onAbort(reject);
      work.then(resolve, reject);
    }).finally(() => alarm.cancel());
  }
}
