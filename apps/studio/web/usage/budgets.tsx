import type { VNode } from "preact";
import type { StoredBudget } from "../../../../mod.ts";
import { get } from "../api.ts";
import { counted, describeCost, dollars } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Refusal } from "../parts/notices.tsx";
import { useFirst } from "../parts/table.tsx";
import { Meter } from "./charts.tsx";

const FIRST_ACCOUNTS = 10;
/** From this share of a limit, its meter warns. */
const NEARLY = 0.8;

interface Account {
  readonly key: string | null;
  readonly tenant?: string;
  readonly spent: number | null;
  readonly knownSpent?: number;
}

type Budget = StoredBudget & { readonly accounts: readonly Account[] };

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
  { budget: { name, per, period, costUsd: cost, tokens, accounts } }: { budget: Budget },
): VNode {
  const limit = cost ?? tokens!;
  const amountOf = ({ spent, knownSpent = 0 }: Account): number => spent ?? knownSpent;
  const describe = ({ spent, knownSpent }: Account): string =>
    cost === undefined
      ? counted(spent!, "token")
      : describeCost({ costUsd: spent, knownCostUsd: knownSpent });
  const [shown, more] = useFirst(
    accounts.toSorted((a, b) => amountOf(b) - amountOf(a)),
    FIRST_ACCOUNTS,
    "account",
  );
  const terms = [
    cost === undefined ? counted(limit, "token") : dollars(cost),
    per && `for each ${per.replace("labels.", "")}`,
    period ? `a ${period}` : "(never resets)",
  ];
  return (
    <section class="budget" aria-label={`Budget ${name}`}>
      <h3>
        {name} <span class="quiet">{terms.filter(Boolean).join(" ")}</span>
      </h3>
      {!accounts.length && <p class="quiet">Nothing is spent.</p>}
      {shown.map((account) => {
        const { key, tenant } = account;
        const share = amountOf(account) / limit;
        return (
          <div
            key={`${tenant} ${key}`}
            class="account"
            data-status={share >= 1 ? "failed" : share >= NEARLY ? "waiting" : "completed"}
          >
            <span>
              {key ?? (per ? "Shared" : "All runs")}
              {tenant && <span class="quiet">{` of ${tenant}`}</span>}
            </span>
            <Meter part={share} whole={1} />
            <span class="figure">{describe(account)} · {Math.floor(100 * share)}%</span>
          </div>
        );
      })}
      {more}
    </section>
  );
}
