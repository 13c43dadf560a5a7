import type { ToolContext } from "../../core/contracts/tool.ts";
import { messageOf } from "../../core/data/errors.ts";
import { isRecord, type Json, type JsonObject } from "../../core/util/json.ts";
import { suggest } from "../../core/util/suggest.ts";
import type { Outcome } from "./guest.ts";

type Tools = NonNullable<ToolContext["tools"]>;

/**
 * A script's calls. They start, and their outcomes are taken, in the order in which they were added. A call starts
 * only when an earlier outcome is taken, so which calls have started never depends on which of them is fastest.
 */
export class Calls {
  /** How many were added. */
  asked = 0;
  started = 0;
  readonly #tools: Tools;
  readonly #mostAtOnce: number;
  readonly #signal: AbortSignal;
  readonly #queued: { readonly name: string; readonly args: Json }[] = [];
  readonly #running: Promise<Outcome>[] = [];

  constructor(tools: Tools, mostAtOnce: number, signal: AbortSignal) {
    this.#tools = tools;
    this.#mostAtOnce = mostAtOnce;
    this.#signal = signal;
  }

  get anyOpen(): boolean {
    return this.#queued.length + this.#running.length > 0;
  }

  get names(): string[] {
    return this.#tools.specs.filter(({ hosted }) => !hosted).map(({ name }) => name);
  }

  add(name: string, args: Json): void {
    this.asked++;
    this.#queued.push({ name, args });
  }

  /** Starts as many calls as may run, and gives the outcome of the oldest. */
  next(): Promise<Outcome> {
    this.#signal.throwIfAborted();
    for (const { name, args } of this.#queued.splice(0, this.#mostAtOnce - this.#running.length)) {
      this.#running.push(this.#call(name, args));
    }
    return this.#unlessAborted(this.#running.shift()!);
  }

  /** Waits for the calls that have started, and starts no more. */
  async finishStarted(): Promise<void> {
    await this.#unlessAborted(Promise.all(this.#running));
  }

  async #call(name: string, args: Json): Promise<Outcome> {
    // Checked here, as a script can tamper with any check inside QuickJS.
    if (!this.names.includes(name)) {
      return { failure: `There is no tool "${name}".${suggest(name, this.names)}` };
    }
    if (!isRecord(args)) return { failure: `The arguments of ${name} must be one object.` };
    this.started++;
    try {
      return { value: await this.#tools.call(name, args as JsonObject) };
    } catch (error) {
      return { failure: messageOf(error) };
    }
  }

  /** A call that waits for a person never settles. */
  #unlessAborted<T>(promise: Promise<T>): Promise<T> {
    const signal = this.#signal;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const abort = (): void => reject(signal.reason);
      signal.addEventListener("abort", abort, { once: true });
      promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    });
  }
}
