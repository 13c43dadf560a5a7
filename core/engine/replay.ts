import type { Entry } from "../contracts/store.ts";
import { errorFrom, messageOf, ReplayDivergenceError, StoreError, TroupeError } from "../data/errors.ts";
import { deepFreeze } from "../util/json.ts";
import { sleep } from "../util/time.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Recorded } from "./entries.ts";
import type { Request } from "./request.ts";

/**
 * Answers the machines' requests from a record, in the recorded order, so that races end as they did.
 *
 * A recorded failure is held back unless the record cannot go on without it. So a failure that something handled
 * happens again, and one that ended the run is still open at the end, where it is retried.
 */
export class Replay {
  readonly #dispatcher: Dispatcher;
  readonly #strict: boolean;
  readonly #failures = new Map<string, Recorded>();

  /** A `strict` replay also compares what each effect asks with what it asked then. */
  constructor(dispatcher: Dispatcher, strict: boolean) {
    this.#dispatcher = dispatcher;
    this.#strict = strict;
  }

  async play(entries: readonly Entry[]): Promise<void> {
    const outcomes = entries.filter(({ hash }) => hash !== undefined) as Recorded[];
    const latest = new Map(outcomes.map((outcome) => [outcome.key, outcome]));
    for (const outcome of outcomes) {
      this.#failures.delete(outcome.key);
      if (outcome.type === "effect.failed") {
        if (latest.get(outcome.key) === outcome) this.#failures.set(outcome.key, outcome);
      } else if (!this.#answer(outcome)) {
        // A user's machine may need a turn of the event loop to reach its next effect.
        await sleep(0);
        if (!this.#answer(outcome)) throw this.divergence(`recorded ${outcome.key} next`);
      }
    }
  }

  /** Delivers the failures that are still held, where the run is to end as it did. */
  failAgain(): void {
    for (const failure of this.#failures.values()) {
      const request = this.#dispatcher.open.get(failure.key);
      if (request) this.#deliver(request, failure);
    }
  }

  /** The error for a team that is somewhere else than where the run `did` something. */
  divergence(did: string): ReplayDivergenceError {
    const [next] = this.#dispatcher.open.keys();
    const does = next ? `goes to ${next}` : "ends before that";
    return new ReplayDivergenceError(
      `The route has changed: the run ${did}, but the team now ${does}. ` +
        "Restore the config, or fork the run from an earlier step.",
    );
  }

  #answer(outcome: Recorded): boolean {
    const { open, withdrawn } = this.#dispatcher;
    while (!open.has(outcome.key)) {
      if (withdrawn.has(outcome.key)) return true;
      const failure = this.#nearestFailure(outcome.key);
      if (!failure) return false;
      this.#deliver(open.get(failure.key)!, failure);
    }
    this.#deliver(open.get(outcome.key)!, outcome);
    return true;
  }

  /** Of the held failures, the one in the same branch as `key` is what it waits behind. */
  #nearestFailure(key: string): Recorded | undefined {
    const held = [...this.#failures.values()].filter((failure) => this.#dispatcher.open.has(failure.key));
    return held.sort((a, b) => sharedLength(b.key, key) - sharedLength(a.key, key))[0];
  }

  #deliver(request: Request, outcome: Recorded): void {
    this.#failures.delete(outcome.key);
    const failed = outcome.type === "effect.failed";
    try {
      if (this.#strict) compare(request, outcome);
      this.#dispatcher.deliver(request, failed ? errorFrom(outcome.data.error) : deepFreeze(outcome));
    } catch (cause) {
      if (cause instanceof TroupeError) throw cause;
      const message = `The run's record is damaged at or before entry ${outcome.seq}: ${messageOf(cause)}`;
      throw new StoreError(message, { cause });
    }
  }
}

function compare({ effect }: Request, { key, hash = "" }: Recorded): void {
  const asked = effect.hash?.() ?? "";
  if (asked === hash) return;
  const before = hash.split(" ");
  const parts = asked.split(" ").filter((part) => part && !before.includes(part));
  const changed = parts.map((part) => part.split("=")[0]);
  throw new ReplayDivergenceError(
    `${key} differs from the record in its ${changed.join(" and ") || "request"}. ` +
      "If the change is meant, record the run again.",
  );
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
