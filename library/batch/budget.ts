import { WorkflowExecutionError } from "../../core/errors.ts";
import { Budget, type Spend } from "../../core/run/budget.ts";

/** One refusal may be one large item. After this many in a row, the rest are not started. */
const MOST_REFUSALS = 25;

/** The dollars that all the items of a batch share. */
export class BatchBudget extends Budget {
  #refusals = 0;

  constructor(limitUsd: number, spentUsd: number) {
    super({ costUsd: limitUsd }, { costUsd: spentUsd });
  }

  get leftUsd(): number {
    return this.limit.costUsd! - this.spent.costUsd;
  }

  get exhausted(): boolean {
    return this.#refusals >= MOST_REFUSALS;
  }

  override async reserve(most: Spend, signal: AbortSignal): Promise<(used?: Spend) => void> {
    const settle = await super.reserve(most, signal).catch((error) => {
      throw signal.aborted ? error : this.refuse();
    });
    return (used) => {
      if (used?.costUsd && !this.exhausted) this.#refusals = 0;
      settle(used);
    };
  }

  /** Counts an item that what is left does not cover, and gives its error. */
  refuse(): WorkflowExecutionError {
    this.#refusals++;
    const [limit, spent] = [this.limit.costUsd!, this.spent.costUsd].map((usd) => `$${+usd.toFixed(6)}`);
    return new WorkflowExecutionError(
      `The batch has spent ${spent} of its ${limit}, and the rest cannot cover a reply of max_tokens. ` +
        "Run it again with a higher budget, or lower the model's max_tokens.",
      { code: "budget_exceeded" },
    );
  }
}
