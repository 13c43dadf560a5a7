// What a store keeps of spending: usage for reports, and the accounts of stored budgets.

/** Model calls that a run made, to be counted under its user, name and labels. */
export interface UsageRow {
  /** As `provider/name`. */
  readonly model: string;
  /** The day in UTC, as `2030-01-31`. */
  readonly day: string;
  /** How many calls. */
  readonly modelCalls: number;
  /** All their input. */
  readonly inputTokens: number;
  /** All their output. */
  readonly outputTokens: number;
  /** Null where the price is unknown. */
  readonly costUsd: number | null;
}

/** Which usage to add up, and by what. */
export interface UsageQuery {
  /** What each total is of. */
  readonly by: "user" | "name" | "model" | "day" | `labels.${string}`;
  /** An ISO time. Usage is kept by the day in UTC, so the whole of that day counts. */
  readonly since?: string;
  /** An ISO time. Only the days in UTC before its day count. */
  readonly until?: string;
  /** Only the runs of this user, or with null those of no user. */
  readonly userId?: string | null;
  /** Only the runs of this tenant, or with null those of no tenant. */
  readonly tenant?: string | null;
  /** Only the runs that have all of these labels. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** The usage of one user, name, model, day or value of a label. Its cost is null where any price was unknown. */
export interface UsageTotal extends Omit<UsageRow, "model" | "day"> {
  /** Null stands for the runs that have no user, or that lack the label. */
  readonly key: string | null;
  /** In a total of a user, their tenant, where they have one. One user id in two tenants has two totals. */
  readonly tenant?: string;
  /** Where the cost is null: what the calls that do have a price cost, if there are any. */
  readonly knownCostUsd?: number;
}

/** What one stored budget allows one user or tenant in one period. It starts with nothing spent. */
export interface BudgetAccount {
  /** Any text. With `unit`, it names the account. */
  readonly key: string;
  /** What it counts. Dollars are counted in billionths. */
  readonly unit: "tokens" | "costUsd";
  /** The most that may be spent and held together. It is not stored, so it may change between calls. */
  readonly limit: number;
  /** Set where it is one user's own. It is erased with them. */
  readonly user?: { readonly userId: string; readonly tenant: string | null };
}

/** What one model call may take at most when it is reserved, and what it took when it is settled. */
export interface BudgetCharge {
  /** Names the call among those that are open under one lease. */
  readonly id: string;
  /** Input plus output tokens. */
  readonly tokens: number;
  /** Dollars. */
  readonly costUsd: number;
}

/** Why a call was not reserved, in the account's unit. A call of `limit - spent - held` would fit that account. */
export interface BudgetRefusal {
  /** An account that lacks room. */
  readonly account: BudgetAccount;
  /** What was settled, plus the whole of each hold whose lease has expired or ended. */
  readonly spent: number;
  /** What calls under live leases hold, of which some may come back. */
  readonly held: number;
}
