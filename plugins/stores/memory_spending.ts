import type {
  BudgetAccount,
  BudgetCharge,
  BudgetRefusal,
  Lease,
  NewRun,
  UsageQuery,
  UsageRow,
  UsageTotal,
  Whose,
} from "../../core/contracts/store.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { ACCOUNT_SCALE, amountOf, covers, limitOf, tenantLabel } from "./rules.ts";
import { addTo, Report, type Sums, sumsOf } from "./usage.ts";

type Group = [user: string | null, name: string, model: string, day: string, labels: Record<string, string>];

/** The usage of the store that lives in this process. */
export class MemoryUsage {
  /** By the JSON of a `Group`. */
  readonly #sums = new Map<string, Sums>();

  add({ userId, name, labels = {} }: NewRun, row: UsageRow): void {
    addTo(
      this.#sums,
      JSON.stringify([userId, name, row.model, row.day, labels] satisfies Group),
      sumsOf(row),
    );
  }

  erase(whose: Whose): void {
    for (const [group, sums] of [...this.#sums]) {
      const [userId, name, model, day, labels]: Group = JSON.parse(group);
      const left = JSON.stringify([null, name, model, day, tenantLabel(labels)] satisfies Group);
      if (left === group || !covers(whose, userId, tenantOf({ labels }))) continue;
      this.#sums.delete(group);
      addTo(this.#sums, left, sums);
    }
  }

  totals(query: UsageQuery): UsageTotal[] {
    const report = new Report(query);
    for (const [group, sums] of this.#sums) {
      const [userId, name, model, day, labels]: Group = JSON.parse(group);
      report.addCalls({ userId, name, labels }, { model, day }, sums);
    }
    return report.totals();
  }
}

interface Hold {
  readonly lease: Lease;
  readonly most: BudgetCharge;
  /** The unit of each account that it is in. */
  readonly accounts: Map<string, BudgetAccount["unit"]>;
}

/** Its budgets. An account is charged a call's whole hold at once, and settling corrects that. */
export class MemoryBudgets {
  readonly #charged = new Map<string, number>();
  /** Whose the accounts are that are one user's own. */
  readonly #users = new Map<string, NonNullable<BudgetAccount["user"]>>();
  /** By run, and then by owner and call. */
  readonly #holds = new Map<string, Map<string, Hold>>();
  readonly #isLive: (lease: Lease) => boolean;

  constructor(isLive: (lease: Lease) => boolean) {
    this.#isLive = isLive;
  }

  reserve(lease: Lease, most: BudgetCharge, accounts: readonly BudgetAccount[]): BudgetRefusal | undefined {
    const holds = this.#holds.get(lease.runId) ?? new Map<string, Hold>();
    if (holds.has(callOf(lease, most))) return undefined;
    const full = accounts.find((account) =>
      (this.#charged.get(idOf(account)) ?? 0) + amountOf(most, account.unit) > limitOf(account)
    );
    if (full) return this.#refusal(full);
    const hold = { lease, most, accounts: new Map(accounts.map((account) => [idOf(account), account.unit])) };
    for (const [id, unit] of hold.accounts) this.#charge(id, amountOf(most, unit));
    for (const account of accounts) if (account.user) this.#users.set(idOf(account), account.user);
    this.#holds.set(lease.runId, holds.set(callOf(lease, most), hold));
    return undefined;
  }

  settle(lease: Lease, used: BudgetCharge): void {
    const holds = this.#holds.get(lease.runId);
    const hold = holds?.get(callOf(lease, used));
    if (!hold) return;
    for (const [id, unit] of hold.accounts) {
      this.#charge(id, amountOf(used, unit) - amountOf(hold.most, unit));
    }
    holds!.delete(callOf(lease, used));
  }

  /** Leaves a run's holds charged for good. */
  forget(runId: string): void {
    this.#holds.delete(runId);
  }

  erase(whose: Whose): void {
    for (const [id, { userId, tenant }] of this.#users) {
      if (!covers(whose, userId, tenant)) continue;
      this.#charged.delete(id);
      this.#users.delete(id);
    }
  }

  #charge(id: string, amount: number): void {
    this.#charged.set(id, (this.#charged.get(id) ?? 0) + amount);
  }

  #refusal(account: BudgetAccount): BudgetRefusal {
    const [id, scale] = [idOf(account), ACCOUNT_SCALE[account.unit]];
    const held = [...this.#holds.values()].flatMap((holds) => [...holds.values()])
      .filter(({ lease, accounts }) => accounts.has(id) && this.#isLive(lease))
      .reduce((sum, { most }) => sum + amountOf(most, account.unit), 0);
    return { account, spent: ((this.#charged.get(id) ?? 0) - held) / scale, held: held / scale };
  }
}

function idOf({ unit, key }: BudgetAccount): string {
  return `${unit} ${key}`;
}

function callOf({ owner }: Lease, { id }: BudgetCharge): string {
  return JSON.stringify([owner, id]);
}
