// A run's export holds what no event does: its whole first message, and what each function returned.
import { route, send } from "../api.ts";
import type { WireContent } from "../wire.ts";

export interface JournalEntry {
  readonly seq: number;
  readonly type: string;
  readonly key: string;
  readonly data: {
    readonly kind?: string;
    readonly name?: string;
    readonly result?: {
      readonly variables?: object;
      readonly patches?: [string, unknown][];
      readonly answer?: { content: string };
    };
    readonly detail?: { readonly message?: WireContent };
    readonly safety?: string;
  };
}

export async function exportOf(runId: string): Promise<string> {
  return await (await send(route`runs/${runId}/export`)).text();
}

export async function journalOf(runId: string): Promise<JournalEntry[]> {
  return (await exportOf(runId)).trimEnd().split("\n").slice(1).map((line) => JSON.parse(line));
}

function isInside(key: string, outer: string): boolean {
  return key === outer || key.startsWith(`${outer}/`) || key.startsWith(`${outer}:`);
}

/** Where to fork so that all under a key, from `seq` on, is done again, and as little as can be beside it. */
export function cutBefore(journal: readonly JournalEntry[], key: string, seq: number): number {
  let cut = seq - 1;
  for (const entry of journal.slice(cut)) {
    if (isInside(entry.key, key)) {
      if (!isPreparation(entry)) break;
    } else if (/\.completed$/.test(entry.type) && !isPreparation(entry)) cut = entry.seq;
  }
  return cut;
}

/** What is recorded as a step starts, before it does anything. */
function isPreparation({ type, key }: JournalEntry): boolean {
  return type === "step.started" || type === "effect.prompt" || /:prepare#\d+$/.test(key);
}

/** The tools and steps that are not read-only, and that had not succeeded by `seq`. */
export function actingAfter(journal: readonly JournalEntry[], seq: number): string[] {
  const kept = journal.slice(0, seq).filter(({ type }) => type === "action.completed");
  const done = new Set(kept.map(({ key }) => key));
  const acting = journal.filter(({ type, key, data }) =>
    type === "action.started" && data.kind !== "undo" && data.safety !== "readOnly" && !done.has(key)
  );
  return [...new Set(acting.map(({ data }) => data.name!))];
}
