import { WorkflowExecutionError } from "../../core/data/errors.ts";
import { Budget, type Settlement, type Spend } from "../../core/engine/budget.ts";

/** One refusal may be one large item. After this many in a row, the rest are not started. */
const MOST_REFUSALS = 25;
/** Kept back, so that adding what is left to what is spent never rounds to more than the limit. */
const ROUNDING = 1e-12;

/** The dollars that all the items of a batch share. */
export class BatchBudget extends Budget {
  #refusals = 0;

  constructor(limitUsd: number, spentUsd: number) {
    super({ costUsd: limitUsd }, { costUsd: spentUsd });
  }

  get leftUsd(): number {
    return this.limit.costUsd! * (1 - ROUNDING) - this.spent.costUsd;
  }

  get exhausted(): boolean {
    return this.#refusals >= MOST_REFUSALS;
  }

  override async reserve(most: Spend, signal: AbortSignal, least?: Spend): Promise<Settlement> {
    const settle = await super.reserve(most, signal, least).catch((error) => {
      throw signal.aborted ? error : this.refuse();
    });
    return Object.assign((used?: Spend) => this.#settle(settle, used), { held: settle.held });
  }

  /** Holds up to `wanted` dollars for a run that a worker will carry, or less where less is left. */
  async hold(wanted: number, signal: AbortSignal): Promise<{ usd: number; settle(usedUsd: number): void }> {
    for (;;) {
      const usd = Math.min(wanted, this.leftUsd);
      if (usd <= 0 || this.exhausted) throw this.refuse();
      try {
        const settle = await super.reserve({ tokens: 0, costUsd: usd }, signal);
        return { usd, settle: (costUsd) => this.#settle(settle, { tokens: 0, costUsd }) };
      } catch (error) {
        // The runs that it waited for have left less than it asked.
        if (signal.aborted) throw error;
      }
    }
  }

  /** Counts an item that what is left does not cover, and gives its error. */
  refuse(): WorkflowExecutionError {
    this.#refusals++;
    const [limit, spent] = [this.limit.costUsd!, this.spent.costUsd].map((usd) => `$${+usd.toFixed(6)}`);
    return new WorkflowExecutionError(
      `The batch has spent ${spent} of its ${limit}, and the rest cannot cover a reply of max_tokens. ` +
        "Run it again with a higher budget, or lower the model's max_tokens.",
      { code: "budget_exceeded", limit: "cost_usd" },
    );
  }

  #settle(settle: (used?: Spend) => void, used?: Spend): void {
    if (used?.costUsd && !this.exhausted) this.#refusals = 0;
    settle(used);
  }
}
