import type { Entry } from "../contracts/store.ts";
import type { JsonObject } from "../util/json.ts";
import { isInside, type Recorded } from "./entries.ts";

/** A call or a step that changed something outside, or may have. */
export interface Act {
  readonly key: string;
  readonly name: string;
  readonly arguments: JsonObject;
  /** The key that its idempotency key came from, where that is not its own. */
  readonly keyOf?: string;
  /** Missing where its outcome is unknown. */
  readonly outcome?: Recorded;
}

const LONGEST_ARGUMENTS = 300;

/** An undo's key is that of its act, and then this. */
export const UNDO_SUFFIX = /:undo#\d+$/;

/** One line for a model to read. */
export function describeAct({ name, arguments: args, outcome }: Act): string {
  return `- ${name} ${JSON.stringify(args).slice(0, LONGEST_ARGUMENTS).toWellFormed()}${
    outcome ? "" : " (its outcome is unknown)"
  }`;
}

/** What was done under a key, after the cut of a fork, and has not been undone, in the order in which it ended. */
export function actsIn(entries: readonly Entry[], outer = "", forkedAt = 0): Act[] {
  const acts = new Map<string, Act>();
  /** The keys of the calls that gave no result, by their fingerprint. */
  const doubted = new Map<string, string[]>();
  const doubt = (fingerprint: string, key: string): unknown =>
    doubted.set(fingerprint, [...doubted.get(fingerprint) ?? [], key]);
  const settle = (fingerprint = ""): void => {
    for (const key of doubted.get(fingerprint) ?? []) acts.delete(key);
    doubted.delete(fingerprint);
  };
  const finish = (act: Act): void => {
    acts.delete(act.key);
    acts.set(act.key, act);
  };
  /** The keys of which one attempt may have acted, whatever became of the later ones. */
  const unknown = new Set<string>();
  const settled = new Set<string>();
  const start = (act: Act): void => {
    // Attempts that share an idempotency key are one act.
    const attempts = act.keyOf
      ? [...acts.values()].filter(({ key, keyOf = key, outcome }) => !outcome && keyOf === act.keyOf)
      : acts.has(act.key)
      ? [act]
      : [];
    for (const { key } of attempts) acts.delete(key);
    if (!settled.delete(act.key) && attempts.length) unknown.add(act.key);
    acts.set(act.key, act);
  };
  const fail = (key: string, inDoubt?: boolean): void => {
    if (inDoubt) unknown.add(key);
    else if (!unknown.has(key)) acts.delete(key);
  };
  /** A fork can settle a doubt about what its source tried, and that stays the source's act. */
  const settlesForSource = (key: string, fingerprint?: string): boolean =>
    forkedAt > 0 && fingerprint !== undefined && !acts.has(key) && !doubted.has(fingerprint);
  const readOnly = new Set<string>();
  const waits = new Map<string, Act & { kind: string }>();
  const denied = new Set<string>();

  for (const entry of entries.slice(forkedAt) as Recorded[]) {
    const { type, data, key } = entry;
    if (!isInside(key, outer)) continue;
    if (type === "undo.completed") acts.delete(key.replace(UNDO_SUFFIX, ""));
    if (UNDO_SUFFIX.test(key) && type !== "effect.completed") continue;
    switch (type) {
      case "tool.started":
        if (data.detail?.readOnly) readOnly.add(key);
        else start({ key, name: data.tool, arguments: data.arguments, keyOf: data.detail?.keyOf });
        break;
      case "effect.started":
        start({ key, name: data.name, arguments: {}, keyOf: data.keyOf });
        break;
      case "tool.completed": {
        if (settlesForSource(key, data.detail?.doubt)) break;
        const act = acts.get(key) ?? waits.get(key);
        settle(data.detail?.doubt);
        if (act && !readOnly.has(key)) {
          finish({ key, name: act.name, arguments: act.arguments, outcome: entry });
        }
        break;
      }
      case "effect.completed":
        if (settlesForSource(key, data.doubt)) break;
        settle(data.doubt);
        if (data.act) finish({ key, name: data.act, arguments: {}, outcome: entry });
        break;
      case "tool.failed":
        if (denied.has(key)) settle(data.detail?.doubt);
        else if ((data.inDoubt || unknown.has(key)) && data.detail?.doubt) doubt(data.detail.doubt, key);
        else if (data.error.code === "tool_failed") fail(key, data.inDoubt);
        break;
      case "effect.withdrawn":
        if (data.doubt && !acts.get(key)?.outcome) doubt(data.doubt, key);
        break;
      case "effect.failed":
      case "effect.retrying":
        fail(key, data.inDoubt);
        break;
      case "approval.requested":
        waits.set(key, { key, name: data.tool, arguments: data.arguments, kind: data.kind });
        // A tool asks its question before it acts.
        if (data.kind === "question") acts.delete(key);
        break;
      case "approval.resolved":
        if (waits.get(key)?.kind !== "in_doubt") break;
        unknown.delete(key);
        (data.approved ? settled : denied).add(key);
        if (!data.approved) acts.delete(key);
    }
  }
  return [...acts.values()];
}
