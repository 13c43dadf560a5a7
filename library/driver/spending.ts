import type {
  AppendOptions,
  BudgetAccount,
  BudgetCharge,
  BudgetRefusal,
  Entry,
  Lease,
  UsageRow,
} from "../../core/contracts/store.ts";
import { WorkflowExecutionError } from "../../core/data/errors.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { Budget, type Settlement, type Spend } from "../../core/engine/budget.ts";
import type { RunBudget, RunContext } from "../../core/engine/scope.ts";
import type { EntryData, Recorded } from "../../core/journal/entries.ts";
import { pathOf } from "../../core/journal/keys.ts";
import { addUsage } from "../../core/journal/usage.ts";
import type { Definition, StoredBudget } from "../../core/team/definition.ts";
import { reachable } from "../../core/team/links.ts";
import { now, sleep } from "../../core/util/time.ts";

type Charged = Recorded<EntryData<"model.completed" | "effect.spent">>;

const NOTHING: Spend = { tokens: 0, costUsd: 0 };
const PERIOD_LENGTH = { day: "2030-01-31".length, month: "2030-01".length };
/** How long to wait for calls elsewhere, which mostly use less than they hold. */
const RETRY_MS = 100;

/** What a run spends, as its store keeps it: usage for reports, and holds on the team's stored budgets. */
export class Spending implements RunBudget {
  readonly strict = true;
  readonly limit: Partial<Spend>;
  readonly #run: RunContext;
  readonly #lease: Lease;
  readonly #budgets: readonly StoredBudget[];
  readonly #settled: BudgetCharge[] = [];
  #calls = 0;

  constructor(run: RunContext, lease: Lease) {
    this.#run = run;
    this.#lease = lease;
    this.#budgets = [...run.team.settings.budgets ?? [], ...sharedWithChildren(run)];
    this.limit = { costUsd: this.#budgets.find(({ costUsd }) => costUsd !== undefined)?.costUsd };
  }

  /** Charges the calls that an earlier owner died in, and gives every budget that the run is under. */
  open(shared: Budget | undefined): RunBudget[] {
    const { limits: { tokens, costUsd }, journal } = this.#run;
    let { usage } = journal.projection;
    for (const [key, data] of journal.projection.reserved) {
      journal.note({ key, path: pathOf(key) }, { type: "effect.spent", data });
      usage = addUsage(usage, data, 0);
    }
    const spent = { tokens: usage.inputTokens + usage.outputTokens, costUsd: usage.costUsd ?? 0 };
    const own = tokens === undefined && costUsd === undefined
      ? undefined
      : new Budget({ tokens, costUsd }, spent);
    return [own, shared, this.#budgets.length ? this : undefined].filter((budget) => budget !== undefined);
  }

  async reserve(most: Spend, signal: AbortSignal, least: Spend = most): Promise<Settlement> {
    const id = String(this.#calls++);
    const accounts = new Map(this.#budgets.map((budget) => [this.#accountIn(budget), budget]));
    for (let held = most;;) {
      const refusal = await this.#run.store.reserve(this.#lease, { id, ...held }, [...accounts.keys()]);
      if (!refusal) {
        return Object.assign((used = NOTHING) => void this.#settled.push({ id, ...used }), { held });
      }
      const { unit, limit, key } = refusal.account;
      // Dollars are kept in billionths, so the last of them is left alone.
      const left = limit - refusal.spent - (unit === "costUsd" ? 2e-9 : 0);
      if (left < least[unit]) {
        const budget = [...accounts].find(([account]) => account.key === key)![1];
        throw exceeded(budget, refusal, !this.#run.team.settings.budgets?.includes(budget));
      }
      if (left < held[unit]) held = { ...held, [unit]: left };
      else await sleep(RETRY_MS * (1 + Math.random()), signal);
      signal.throwIfAborted();
    }
  }

  /** Appends entries, with the usage in them and the holds that have been settled since the last. */
  async append(entries: readonly Entry[], options: AppendOptions): Promise<boolean> {
    const usage = (entries as Recorded[]).filter(isSpent).map(usageIn);
    const settle = this.#settled.splice(0);
    const all = usage.length || settle.length ? { ...options, usage, settle } : options;
    const isWritten = await this.#run.store.append(this.#lease, entries, all);
    if (!isWritten) this.#settled.push(...settle);
    return isWritten;
  }

  #accountIn({ name, per, period, costUsd, tokens }: StoredBudget): BudgetAccount {
    const { userId, labels } = this.#run.subject;
    const label = per?.slice("labels.".length) ?? "";
    const holder = per === "user" ? userId : per && Object.hasOwn(labels, label) ? labels[label] : null;
    const names = [name, holder, period ? now().slice(0, PERIOD_LENGTH[period]) : null];
    const tenant = per === "user" ? tenantOf({ labels }) : null;
    const key = JSON.stringify(tenant === null ? names : [...names, tenant]);
    const own = per === "user" && userId !== null && { user: { userId, tenant } };
    return costUsd === undefined
      ? { key, unit: "tokens", limit: tokens!, ...own }
      : { key, unit: "costUsd", limit: costUsd, ...own };
  }
}

/** A run and its children may be in many processes, so their one limit is kept in the store, as a budget. */
function sharedWithChildren(
  { id, name, input: { parent }, limits: { tokens, costUsd }, team }: RunContext,
): StoredBudget[] {
  const root = (tokens ?? costUsd) === undefined ? undefined : team.find(name);
  const maySpawn = (each: Definition): boolean =>
    each.type === "code" || (each.type === "agent" && Boolean(each.canSpawn));
  if (!root || !(parent || reachable(team, root).some(maySpawn))) return [];
  const account = `the run ${parent?.rootId ?? id} and its children`;
  return [
    ...tokens === undefined ? [] : [{ name: account, tokens }],
    ...costUsd === undefined ? [] : [{ name: account, costUsd }],
  ];
}

function isSpent(entry: Recorded): entry is Charged {
  return entry.type === "model.completed" || entry.type === "effect.spent";
}

function usageIn({ type, data, time }: Charged): UsageRow {
  const { model, costUsd, usage: { inputTokens, outputTokens } } = data;
  const modelCalls = type === "model.completed" ? 1 : 0;
  return { model, day: time.slice(0, PERIOD_LENGTH.day), modelCalls, inputTokens, outputTokens, costUsd };
}

/** `isOwn` says that it is the run's own limit, which a resume can raise. */
function exceeded({ name, period }: StoredBudget, refusal: BudgetRefusal, isOwn: boolean): Error {
  const { account: { unit, limit }, spent } = refusal;
  const show = (amount: number): string => unit === "tokens" ? `${amount} tokens` : `$${+amount.toFixed(6)}`;
  const mend = `Raise it${
    period ? ` or wait for the next ${period}` : ""
  }, and resume the run. Or lower the model's max_tokens.`;
  const message = `The budget "${name}" cannot cover the next model call: ${show(spent)} of ${
    show(limit)
  } spent. ${mend}`;
  return new WorkflowExecutionError(message, {
    code: "budget_exceeded",
    ...isOwn && { limit: unit === "tokens" ? "tokens" : "cost_usd" },
  });
}
