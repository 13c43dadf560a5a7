// What really happened, in a file that Troupe knows nothing of. Each line is one write, so a kill cannot tear it.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";

export interface Line {
  order: string;
  /** `accepted`, `call` (to a model or a tool), `approved`, or the name of a tool that has acted. */
  what: string;
  /** A call's key in the journal, or a tool's idempotency key. */
  key?: string;
  pid: number;
}

export const UNSAFE = ["charge", "refund", "notify", "pack", "ship"];

export function ledgerIn(dir: string) {
  const file = join(dir, "ledger.jsonl");
  const lines = (): Line[] =>
    existsSync(file)
      ? readFileSync(file, "utf8").split("\n").slice(0, -1).map((line) => JSON.parse(line))
      : [];
  const note = (order: string, what: string, key?: string) =>
    appendFileSync(
      file,
      `${JSON.stringify({ order, what, key, pid: process.pid })}\n`,
    );

  /** Answers as a careful person would: a call in doubt runs again only where it left no trace. */
  function decide(
    order: string,
    { id, kind, tool }: { id: string; kind: string; tool: string },
  ) {
    if (kind === "approval") note(order, "approved");
    const acted = kind === "in_doubt" &&
      lines().some((line) => line.order === order && line.what === tool);
    return { id, approved: !acted };
  }

  /** What is wrong with the effects of these finished orders. */
  function faults(orders: string[]): string[] {
    const byOrder = Map.groupBy(lines(), ({ order }) => order);
    return orders.flatMap((order) => {
      const seen = byOrder.get(order) ?? [];
      const at = (name: string) => seen.findIndex(({ what }) => what === name);
      const lookUps = new Set(
        seen.filter(({ what }) => what === "look_up").map(({ key }) => key),
      );
      return [
        ...UNSAFE.flatMap((tool) => {
          const count = seen.filter(({ what }) => what === tool).length;
          return count === 1 ? [] : [`${tool} acted ${count} times`];
        }),
        ...at("approved") >= 0 && at("approved") < at("refund") ? [] : ["refund did not follow an approval"],
        ...lookUps.size === 3 ? [] : [`three look-ups had ${lookUps.size} idempotency keys`],
      ].map((fault) => `${order}: ${fault}`);
    });
  }

  return { lines, note, decide, faults };
}
