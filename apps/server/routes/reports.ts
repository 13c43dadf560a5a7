import type { StoredBudget, Troupe, UsageTotal } from "../../../mod.ts";
import { namesAnother } from "../access/caller.ts";
import { teamOf } from "../names.ts";
import { json, type Route, route } from "../route.ts";
import { BudgetList, ScheduleList, UsageReport } from "../schemas/reports.ts";
import { UsageQuery } from "../schemas/requests.ts";

export const REPORT_ROUTES: readonly Route[] = [
  route({
    id: "getUsage",
    method: "get",
    path: "/usage",
    summary: "Add up what model calls have used and cost",
    access: "user",
    query: UsageQuery,
    reply: { description: "The totals. A user gets only their own.", json: UsageReport },
    async handle({ host, caller, query: { by, since, until, user_id, label: labels } }) {
      if (caller.operator) return json(await host.troupe.usage({ by, since, until, user: user_id, labels }));
      if (namesAnother(caller, { user_id })) return json({ rows: [] });
      const own = { user: caller.userId, tenant: caller.labels.tenant ?? null };
      const { rows } = await host.troupe.usage({ by, since, until, labels, ...own });
      const names = new Set<string | null>((await teamOf({ host, caller })).map(({ name }) => name));
      return json({ rows: by === "name" ? rows.filter(({ key }) => names.has(key)) : rows });
    },
  }),
  route({
    id: "listBudgets",
    method: "get",
    path: "/budgets",
    summary: "List the stored budgets, with what is spent",
    access: "operator",
    reply: { description: "The budgets.", json: BudgetList },
    async handle({ host: { troupe } }) {
      const { budgets = [] } = troupe.config;
      return json({ budgets: await Promise.all(budgets.map((budget) => withAccounts(troupe, budget))) });
    },
  }),
  route({
    id: "listSchedules",
    method: "get",
    path: "/schedules",
    summary: "List the schedules, with their last runs and next times",
    access: "operator",
    reply: { description: "The schedules.", json: ScheduleList },
    handle: async ({ host }) => json({ schedules: await host.troupe.schedules() }),
  }),
];

async function withAccounts(troupe: Troupe, budget: StoredBudget): Promise<object> {
  const { per, period, tokens } = budget;
  const today = new Date().toISOString().slice(0, "2030-01-31".length);
  const since = period && (period === "day" ? today : today.replace(/\d\d$/, "01"));
  const { rows } = await troupe.usage({ by: per ?? "name", since });
  const amountOf = ({ costUsd, knownCostUsd = 0, inputTokens, outputTokens }: UsageTotal): number =>
    tokens === undefined ? costUsd ?? knownCostUsd : inputTokens + outputTokens;
  // One user id in two tenants has two accounts, and so two rows.
  const groups = per ? rows.map((row) => [row]) : rows.length ? [rows] : [];
  const accounts = groups.map((own) => {
    const sum = own.map(amountOf).reduce((total, amount) => total + amount);
    const isUnknown = tokens === undefined && own.some(({ costUsd }) => costUsd === null);
    return {
      key: per ? own[0].key : null,
      tenant: own[0].tenant,
      ...isUnknown ? { spent: null, knownSpent: sum } : { spent: sum },
    };
  });
  return { ...budget, accounts };
}
