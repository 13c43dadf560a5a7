import type { Failure, TroupeError } from "../data/errors.ts";
import type { Marks } from "../data/marks.ts";
import type { Answer, Wait } from "../data/result.ts";
import type { EntryData, Recorded, Site } from "../journal/entries.ts";

/** What an effect has while it is performed. */
export interface Abort {
  /** Aborts when the run halts or the effect's actor is stopped. */
  readonly signal: AbortSignal;
  /** Whether that has happened. Unlike the signal, it costs nothing to ask. */
  readonly aborted: boolean;
  /** Hears of it, again without the cost of a signal. */
  onAbort(listener: (reason: Error) => void): void;
}

/** What an effect gives in place of an outcome where it must wait. It is performed again once the wait has ended. */
export type WaitEntry = EntryData<"wait.opened">;

/** A change that concerns a run under way. */
export interface Review {
  /** Whether the run can still go on as it would have. */
  readonly fits: boolean;
  readonly reason: string;
}

/** Work in the outside world. Every choice that depends on the config is made in here, and so is recorded. */
export interface Effect<Outcome extends EntryData = EntryData> {
  perform(abort: Abort): Outcome | WaitEntry | Promise<Outcome | WaitEntry>;
  /** A hash of what is asked, which a replay compares: labelled parts, as in `prompt=1k3 tools=9zz`. */
  hash?(): string;
  /** Where its outcome's text comes from, by today's team. What only `perform` finds out, it gives to `scope.mark`. */
  marks?(): Marks;
  /** Throws where an answer or a signal does not fit its wait, before that is used up. */
  check?(wait: Wait, answer: Answer): unknown;
  /** What today's team would do differently with a call that waits, found without calling anything. */
  review?(wait: Wait, key: string): Review | undefined | Promise<Review | undefined>;
  /** Every replay compares its hash, and not only a strict one. */
  readonly exact?: boolean;
  /** Called once an entry of its own is stored. What it does there is a hint, and may be lost. */
  afterRecord?(entry: Recorded): Promise<void> | undefined;
  /** Hears that it is given up, as the run has halted or its actor was stopped. */
  onStop?(reason: Failure): void;
  /** Hears when it begins and ceases to wait. */
  onWait?(waiting: boolean): void;
  /** Whether the run must stay in this process while the effect waits. */
  keepsProcess?(): boolean;
  /** It only lets time pass, so a replay lets it end where the record has gone on without it. */
  readonly skippable?: boolean;
  /** Whether an agent will read a message that comes while this effect is open. */
  readonly steerable?: boolean;
  /** The effect that made this one while it was performed. That counts as waiting while this one does. */
  readonly outer?: string;
}

/** Hears how an effect ended, once. */
export type Settle<Outcome extends EntryData = EntryData> = (
  outcome: Recorded<Outcome> | TroupeError,
) => void;

/** An effect that a machine has asked for. */
export class Request implements Abort {
  stage: "asked" | "performing" | "recording" | "waiting" | "closed" = "asked";
  readonly site: Site;
  readonly effect: Effect;
  readonly settle: Settle;
  #controller: AbortController | undefined;
  #reason: Error | undefined;
  #listeners: ((reason: Error) => void)[] | undefined;

  constructor(site: Site, effect: Effect, settle: Settle) {
    this.site = site;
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
