import type { Embedding } from "../../actors/xstate/step_logic.ts";
import {
  errorFrom,
  FrameworkEngineError,
  LLMProviderError,
  type TroupeError,
} from "../../core/data/errors.ts";
import type { DeltaEvent, RunEvent } from "../../core/data/events.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { State } from "../../core/data/state.ts";
import type { Halt } from "../../core/engine/execution.ts";
import type { Json } from "../../core/util/json.ts";
import type { DriveOptions } from "../api/options.ts";
import type { Run } from "../api/run.ts";

/** How a process left a run. There is no State where another process did the work. */
export interface Ending {
  readonly result: RunResult;
  readonly state?: State;
  readonly error?: TroupeError;
}

/** What a client can do with a run that this process has. */
export interface Held {
  readonly isHandedBack: boolean;
  cancel(): void;
  handBack(when: "when idle" | "now"): void;
}

/** Whoever asked for a run, as the runner sees them. */
export interface Client {
  /** Set once they no longer want it. */
  readonly cancelled: boolean;
  /** Set where an actor in the user's own statechart asks. */
  readonly embedding?: Embedding;
  publish(event: RunEvent): void;
  /** The store has taken their request, for the run with this id. With `held`, this process now has that run. */
  accept(runId: string, held?: Held): void;
}

/** Something done to a run on a client's behalf. */
export type Work = (client: Client) => Promise<Ending>;

/** Whether a piece of text may be part of the answer that becomes the run's output. */
export type GivesOutput = (delta: DeltaEvent) => boolean;

export interface HandleOptions extends Pick<DriveOptions, "signal" | "onEvent"> {
  readonly embedding?: Embedding;
}

/** The client of work that nobody watches. */
export const UNWATCHED: Client = { cancelled: false, publish(): void {}, accept(): void {} };

export function cancellation(): Halt {
  return {
    status: "cancelled",
    error: new FrameworkEngineError("The run was cancelled.", { code: "cancelled" }),
  };
}

export class RunHandle implements Run, Client {
  /** A message that answers a question joins that question's run, and the id changes to that run's. */
  id: string;
  readonly accepted: Promise<void>;
  readonly ending: Promise<Ending>;
  readonly result: Promise<RunResult>;
  readonly embedding: Embedding | undefined;
  cancelled = false;
  #held: Held | undefined;
  readonly #givesOutput: GivesOutput;
  readonly #accept: () => void;
  readonly #onEvent: DriveOptions["onEvent"];
  #unread: RunEvent[] | undefined;
  #wake: (() => void) | undefined;
  #ended = false;

  constructor(
    id: string,
    { signal, onEvent, embedding }: HandleOptions,
    givesOutput: GivesOutput,
    work: Work,
  ) {
    const acceptance = Promise.withResolvers<void>();
    const cancel = (): void => this.cancel();
    this.id = id;
    this.#givesOutput = givesOutput;
    this.embedding = embedding;
    this.accepted = acceptance.promise;
    this.#accept = acceptance.resolve;
    this.#onEvent = onEvent;
    this.#unread = onEvent ? undefined : [];
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    this.ending = (async () => await work(this))().finally(() => {
      signal?.removeEventListener("abort", cancel);
      this.#ended = true;
      this.#held = undefined;
      this.#wake?.();
    });
    this.result = this.ending.then(({ result }) => result);
    // A caller reads one of the ways in, and the others must not count as unhandled.
    this.result.then(this.#accept, acceptance.reject);
    this.accepted.catch(() => {});
  }

  publish(event: RunEvent): unknown {
    this.#unread?.push(event);
    this.#wake?.();
    return this.#onEvent?.(event);
  }

  accept(runId: string, held?: Held): void {
    this.id = runId;
    this.#held = held;
    this.#accept();
    if (this.cancelled) this.cancel();
  }

  cancel(): void {
    if (this.#ended) return;
    this.cancelled = true;
    if (!this.#held?.isHandedBack) this.#held?.cancel();
  }

  async text(): Promise<string> {
    const { result, error } = await this.ending;
    if (result.status === "completed") return result.content;
    const message = `The run ${this.id} has no answer yet: it is ${result.status}.`;
    throw error ?? errorFrom(result.error ?? { code: "conflict", message });
  }

  async output(): Promise<Json> {
    await this.text();
    return (await this.result).output;
  }

  async *partials(): AsyncGenerator<Json> {
    const { partialsOf } = await import("./partials.ts");
    yield* partialsOf(this.#givesOutput, this, () => this.output());
  }

  async *chunks(): AsyncGenerator<string> {
    const given = new Set<string>();
    for await (const event of this) {
      if (event.type === "text.delta") {
        given.add(event.key);
        yield event.text;
      } else if (event.type === "model.retrying" && given.has(event.key)) {
        const message = `The text so far is void, and the model is being asked again. ${event.error.message}`;
        throw new LLMProviderError(message, { code: "stream_interrupted" });
      } else if (event.type === "run.resumed" && given.size) {
        const message =
          "The text so far is void, as the run was interrupted. The model is being asked again.";
        throw new LLMProviderError(message, { code: "stream_interrupted" });
      } else if (event.type === "model.completed" || event.type === "step.completed") {
        // An adapter's text, or a remote agent's, ends only with its step.
        for (const key of given) if (key === event.key || key.startsWith(`${event.key}:`)) given.delete(key);
      }
    }
    await this.text();
  }

  // By hand, as a generator costs several promises for each delta.
  [Symbol.asyncIterator](): AsyncIterator<RunEvent> {
    let batch: RunEvent[] = [];
    let index = 0;
    this.#unread ??= [];
    const next = (): Promise<IteratorResult<RunEvent>> => {
      if (index === batch.length) [batch, index] = [this.#unread?.splice(0) ?? [], 0];
      if (index < batch.length) return Promise.resolve({ done: false, value: batch[index++] });
      if (this.#ended) return this.ending.then(() => ({ done: true, value: undefined }));
      return new Promise<void>((resolve) => {
        this.#wake = () => {
          this.#wake = undefined;
          resolve();
        };
      }).then(next);
    };
    const leave = (): Promise<IteratorResult<RunEvent>> => {
      this.#unread = undefined;
      return Promise.resolve({ done: true, value: undefined });
    };
    return { next, return: leave };
  }
}
