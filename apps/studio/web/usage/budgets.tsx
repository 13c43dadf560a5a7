import type { VNode } from "preact";
import type { StoredBudget } from "../../../../mod.ts";
import { get } from "../api.ts";
import { formatCost, plural } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Refusal } from "../parts/notices.tsx";
import type { Wire } from "../wire.ts";
import { percent } from "./charts.tsx";

const MOST_ACCOUNTS = 10;
/** From this share of a limit, its meter warns. */
const NEARLY = 0.8;

type Budget = Wire<StoredBudget> & {
  readonly accounts: readonly { key: string | null; spent: number | null }[];
};

export function Budgets(): VNode {
  const { value, error } = useLoaded("budgets", () => get<{ budgets: Budget[] }>("budgets"), true);
  return (
    <>
      <Refusal error={error} />
      {value?.budgets.length === 0 && <p class="quiet">The config sets no budgets.</p>}
      {value?.budgets.map((budget) => <BudgetView key={budget.name} budget={budget} />)}
    </>
  );
}

function BudgetView(
  { budget: { name, per, period, cost_usd: cost, tokens, accounts } }: { budget: Budget },
): VNode {
  const limit = cost ?? tokens!;
  const format = (amount: number | null): string =>
    cost === undefined ? plural(amount!, "token") : formatCost(amount);
  const fullest = accounts.toSorted((a, b) => (b.spent ?? 0) - (a.spent ?? 0)).slice(0, MOST_ACCOUNTS);
  const terms = [
    format(limit),
    per && `for each ${per.replace("labels.", "")}`,
    period ? `a ${period}` : "(never resets)",
  ];
  return (
    <section class="budget" aria-label={`Budget ${name}`}>
      <h3>
        {name} <span class="quiet">{terms.filter(Boolean).join(" ")}</span>
      </h3>
      {!accounts.length && <p class="quiet">Nothing is spent.</p>}
      {fullest.map(({ key, spent }) => (
        <div
          key={key}
          class="account"
          data-status={spent! >= limit ? "failed" : spent! >= NEARLY * limit ? "waiting" : "completed"}
        >
          <span class="grow">{key ?? (per ? "Shared" : "All runs")}</span>
          <div class="meter">
            <span style={{ width: percent(spent, limit) }} />
          </div>
          <span class="figure">
            {format(spent)}
            {spent !== null && ` · ${Math.floor(100 * spent / limit)}%`}
          </span>
        </div>
      ))}
      {accounts.length > fullest.length && (
        <p class="quiet">And {plural(accounts.length - fullest.length, "account")} with less.</p>
      )}
    </section>
  );
}
