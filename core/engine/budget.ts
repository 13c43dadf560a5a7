import { type Failure, WorkflowExecutionError } from "../data/errors.ts";

/** Tokens and dollars. */
export interface Spend {
  /** Input plus output tokens. */
  readonly tokens: number;
  /** Dollars. */
  readonly costUsd: number;
}

const NOTHING: Spend = { tokens: 0, costUsd: 0 };

/** How a refusal ends. Both have one code, and a stored failure has only its code and its message. */
const ADVICE: Record<keyof Spend, string> = {
  tokens: "Resume with a higher tokens limit, or lower the model's max_tokens.",
  costUsd: "Resume with a higher cost_usd limit, or lower the model's max_tokens.",
};

/** Whether it is a refusal that more dollars would lift. */
export function lacksDollars(failure: Failure | null): boolean {
  return failure?.code === "budget_exceeded" && failure.message.includes(ADVICE.costUsd);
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
   * Holds the most that a call may cost, and resolves to the function that settles it. Where only the calls in
   * flight are in the way it waits for them, as they mostly use less than they hold.
   */
  async reserve(most: Spend, signal: AbortSignal): Promise<(used?: Spend) => void> {
    while (this.#exceeded(sum(this.#reserved, most))) {
      const unit = this.#exceeded(most);
      if (unit) throw this.#refusal(unit, most);
      await (this.#settled ??= Promise.withResolvers()).promise;
      signal.throwIfAborted();
    }
    this.#reserved = sum(this.#reserved, most);
    this.#calls++;
    return (used = NOTHING) => {
      this.#spent = sum(this.#spent, used);
      // Starting afresh keeps rounding errors from holding dollars that no call will free.
      this.#reserved = --this.#calls ? sum(this.#reserved, most, -1) : NOTHING;
      this.#settled?.resolve();
      this.#settled = undefined;
    };
  }

  #exceeded(more: Spend): keyof Spend | undefined {
    const total = sum(this.#spent, more);
    return (["tokens", "costUsd"] as const).find((unit) => total[unit] > (this.limit[unit] ?? Infinity));
  }

  #refusal(unit: keyof Spend, most: Spend): Error {
    const show = (amount: number): string =>
      unit === "tokens" ? `${amount} tokens` : `$${+amount.toFixed(6)}`;
    const [limit, spent, next] = [this.limit[unit]!, this.#spent[unit], most[unit]].map(show);
    return new WorkflowExecutionError(
      `The budget of ${limit} cannot cover the next model call: ${spent} spent, and it may take ${next}. ` +
        ADVICE[unit],
      { code: "budget_exceeded" },
    );
  }
}
