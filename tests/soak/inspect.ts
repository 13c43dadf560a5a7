// What a store holds after a soak, and the figures that show what the soak reached.
import type { Entry, RunRecord, Store } from "../../mod.ts";
import { ALL_UNSAFE, type Line } from "./ledger.ts";

export type Wreck = Map<string, { run: RunRecord; entries: Entry[] }>;

export async function inspectStore(store: Store): Promise<Wreck> {
  const wreck: Wreck = new Map();
  for (const run of (await store.list({ limit: 100_000 })).reverse()) {
    wreck.set(run.id, { run, entries: await store.entries(run.id) });
  }
  return wreck;
}

export const ordersIn = (wreck: Wreck) =>
  [...wreck.values()].map(({ run }) => run).filter(({ parent }) => !parent);

export function figuresOf(wreck: Wreck, lines: Line[]) {
  const entries = [...wreck.values()].flatMap(({ entries }) => entries);
  const count = (type: string, fits = (_data) => true) =>
    entries.filter((entry) => entry.type === type && fits(entry.data)).length;
  const waits = (wanted: string) => count("wait.opened", ({ kind }) => kind === wanted);
  return {
    "Runs": wreck.size,
    "Child runs": wreck.size - ordersIn(wreck).length,
    "Calls that found their once key done": count(
      "action.completed",
      ({ name, passive }) => name === "restock" && passive,
    ),
    "Approvals": waits("approval"),
    "Approvals for untrusted text": count("wait.opened", ({ flow }) => flow),
    "Signals": waits("signal"),
    "Timers": waits("timer"),
    "Waits for a provider's outage": count("wait.opened", ({ provider }) => provider),
    "Undos": count("action.completed", ({ kind }) => kind === "undo"),
    "Summaries": count("context.compacted"),
    "Calls left in doubt": waits("in_doubt"),
    "Calls in doubt that had acted": count(
      "wait.ended",
      ({ tool, value }) => ALL_UNSAFE.includes(tool) && value,
    ),
    "Unsafe effects": lines.filter(({ what }) => ALL_UNSAFE.includes(what)).length,
  };
}
