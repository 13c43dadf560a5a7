// Compares the store with what workers heard, what the operator saw, and what the ledger says was done.
import type { Troupe } from "../../../mod.ts";
import { figuresOf, inspectStore } from "../inspect.ts";
import { ALL_UNSAFE, type ledgerIn } from "../ledger.ts";
import type { Operator } from "./operator.ts";
import type { Heard } from "./workers.ts";

const LAST_AGENTS = { teller: "teller", delivered_order: "closer", mailed_order: "mailer" };

export async function judge(
  troupe: Troupe,
  ledger: ReturnType<typeof ledgerIn>,
  operator: Operator,
  heard: Heard[],
) {
  const runs = await inspectStore(troupe.store);
  const fated = (wanted: string) =>
    [...operator.fates].flatMap(([order, fate]) =>
      fate.kind === wanted && "why" in fate ? [`${order}: ${fate.why}`] : []
    );
  const completed = [...operator.fates].filter(([, { kind }]) => kind === "completed").map(([order]) =>
    order
  );

  const forgotten = heard.filter(({ runId, seq, time }) => runs.get(runId)?.entries[seq - 1]?.time !== time);
  const effects = ledger.lines().filter(({ what }) => ALL_UNSAFE.includes(what));

  function wrongEnding(order: string) {
    const { name, result } = runs.get(order)?.run ?? {};
    const isAnswered = result?.content === `${LAST_AGENTS[name!]} finished ${order}`;
    return [
      ...isAnswered ? [] : [`${order}: it lacks its answer`],
      ...name === "teller" ? [] : ledger.faults(order, { delivered: true, mailed: name === "mailed_order" }),
    ];
  }

  return {
    faults: {
      "Runs lost": fated("lost"),
      "Runs that lost events": [...Map.groupBy(forgotten, ({ runId }) => runId)]
        .map(([runId, [{ seq }]]) => `${runId}: event ${seq} was heard, and lost`),
      "Effects repeated": [...Map.groupBy(effects, ({ order, what }) => `${order}: ${what}`)]
        .filter(([, lines]) => lines.length > 1).map(([effect, lines]) =>
          `${effect} acted ${lines.length} times`
        ),
      "Runs that stood still": fated("stood still"),
      "Runs that failed": fated("failed"),
      "Wrong endings": completed.flatMap(wrongEnding),
    },
    figures: {
      ...figuresOf(runs, ledger.lines()),
      "Resumes after five lost workers in a row": operator.resumes,
      "Longest pause of a run, in seconds": Math.round(operator.longestPauseMs / 1000),
    },
  };
}
