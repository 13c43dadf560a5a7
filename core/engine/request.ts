import type { TroupeError } from "../data/errors.ts";
import type { Answer } from "../data/result.ts";
import type { EntryData, Recorded } from "./entries.ts";
import type { Place } from "./journal.ts";

/** What an effect has while it is performed. */
export interface Live {
  /** Aborts when the run halts or the effect's actor is stopped. */
  readonly signal: AbortSignal;
  /** Whether that has happened. Unlike the signal, it costs nothing to ask. */
  readonly aborted: boolean;
  /** Hears of it, again without the cost of a signal. */
  onAbort(listener: (reason: Error) => void): void;
}

interface EffectBase extends Place {
  /** A hash of what is asked, which a replay compares: labelled parts, as in `prompt=1k3 tools=9zz`. */
  hash?(): string;
}

/** Work in the outside world. Every choice that depends on the config is made in here, and so is recorded. */
export interface Action<Outcome extends EntryData = EntryData> extends EffectBase {
  perform(live: Live): Outcome | Promise<Outcome>;
}

/** An effect that only a person can settle. */
export interface Question<Outcome extends EntryData = EntryData> extends EffectBase {
  readonly waitId: string;
  answered(answer: Answer): Outcome;
}

export type Effect<Outcome extends EntryData = EntryData> = Action<Outcome> | Question<Outcome>;

/** Hears how an effect ended, once. */
export type Settle = (outcome: Recorded | TroupeError) => void;

/** An effect that a machine has asked for. */
export class Request implements Live {
  stage: "asked" | "performing" | "recording" | "closed" = "asked";
  readonly effect: Effect;
  readonly settle: Settle;
  #controller: AbortController | undefined;
  #reason: Error | undefined;
  #listeners: ((reason: Error) => void)[] | undefined;

  constructor(effect: Effect, settle: Settle) {
    this.effect = effect;
    this.settle = settle;
  }

  /** Made on demand: most effects never look at it, and it costs as much as the rest of a request. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#reason) this.#controller.abort(this.#reason);
    return this.#controller.signal;
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  onAbort(listener: (reason: Error) => void): void {
    if (this.#reason) listener(this.#reason);
    else (this.#listeners ??= []).push(listener);
  }

  abort(reason: Error): void {
    this.#reason ??= reason;
    for (const listener of this.#listeners ?? []) listener(reason);
    this.#controller?.abort(reason);
  }
}
