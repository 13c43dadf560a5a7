import { WorkflowExecutionError } from "../data/errors.ts";

/** Tokens and dollars. */
export interface Spend {
  /** Input plus output tokens. */
  readonly tokens: number;
  /** Dollars. */
  readonly costUsd: number;
}

const NOTHING: Spend = { tokens: 0, costUsd: 0 };

const UNITS = ["tokens", "costUsd"] as const;

const ADVICE: Record<keyof Spend, string> = {
  tokens: "Resume with a higher tokens limit, or lower the model's max_tokens.",
  costUsd: "Resume with a higher cost_usd limit, or lower the model's max_tokens.",
};

/** Frees what a call held, and spends what it used. */
export interface Settlement {
  (used?: Spend): void;
  /** What it holds, where that is less than the most that it asked for. */
  readonly held?: Spend;
}

function sum(a: Spend, b: Spend, sign = 1): Spend {
  return { tokens: a.tokens + sign * b.tokens, costUsd: a.costUsd + sign * b.costUsd };
}

/** A limit on tokens or dollars that holds across concurrent calls, and across all the runs that share it. */
export class Budget {
  /** What may be spent in all. */
  readonly limit: Partial<Spend>;
  #spent: Spend;
  #reserved = NOTHING;
  #calls = 0;
  #settled: PromiseWithResolvers<void> | undefined;

  /** `spent` counts against the limit from the start. */
  constructor(limit: Partial<Spend>, spent: Partial<Spend> = {}) {
    this.limit = limit;
    this.#spent = { ...NOTHING, ...spent };
  }

  /** What has been spent so far. */
  get spent(): Spend {
    return this.#spent;
  }

  /**
   * Holds the most that a call may cost. Where only the calls in flight are in the way it waits for them, as they
   * mostly use less than they hold. Where less than `most` is left, a call that may fit into `least` gets all that
   * is left, and so goes alone.
   */
  async reserve(most: Spend, signal: AbortSignal, least: Spend = most): Promise<Settlement> {
    for (;;) {
      const unit = this.#exceeded(least);
      if (unit) throw this.#refusal(unit, least);
      if (!this.#calls || !this.#exceeded(sum(this.#reserved, most))) break;
      await (this.#settled ??= Promise.withResolvers()).promise;
      signal.throwIfAborted();
    }
    const left = (unit: keyof Spend): number => (this.limit[unit] ?? Infinity) - this.#spent[unit];
    const held = {
      tokens: Math.min(most.tokens, left("tokens")),
      costUsd: Math.min(most.costUsd, left("costUsd")),
    };
    this.#reserved = sum(this.#reserved, most);
    this.#calls++;
    const settle = (used = NOTHING): void => {
      this.#spent = sum(this.#spent, used);
      // Starting afresh keeps rounding errors from holding dollars that no call will free.
      this.#reserved = --this.#calls ? sum(this.#reserved, most, -1) : NOTHING;
      this.#settled?.resolve();
      this.#settled = undefined;
    };
    return Object.assign(settle, { held });
  }

  #exceeded(more: Spend): keyof Spend | undefined {
    const total = sum(this.#spent, more);
    return UNITS.find((unit) => total[unit] > (this.limit[unit] ?? Infinity));
  }

  #refusal(unit: keyof Spend, most: Spend): Error {
    const show = (amount: number): string =>
      unit === "tokens" ? `${amount} tokens` : `$${+amount.toFixed(6)}`;
    const [limit, spent, next] = [this.limit[unit]!, this.#spent[unit], most[unit]].map(show);
    return new WorkflowExecutionError(
      `The budget of ${limit} cannot cover the next model call: ${spent} spent, and it may take ${next}. ` +
        ADVICE[unit],
      { code: "budget_exceeded", limit: unit === "tokens" ? "tokens" : "cost_usd" },
    );
  }
}
