import type { Entry } from "../contracts/store.ts";
import { errorFrom, messageOf, ReplayDivergenceError, StoreError, TroupeError } from "../data/errors.ts";
import { deepFreeze } from "../util/json.ts";
import { sleep } from "../util/time.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { completed, type Recorded } from "./entries.ts";
import type { Request } from "./request.ts";

/** A machine that sets timer after timer would never reach the record. */
const MOST_UNRECORDED = 1000;

export interface ReplayOptions {
  /** The keys of the failures to leave out, so that their effects are still open at the end and are tried again. */
  readonly retry: ReadonlySet<string>;
  /** Also compares what each effect asks with what it asked then. */
  readonly strict?: boolean;
  /** Called at the entry after which the run only takes back what it did. */
  onUndo(): void;
}

/** Answers the machines' requests from a record, in the recorded order, so that races end as they did. */
export async function replay(
  dispatcher: Dispatcher,
  entries: readonly Entry[],
  options: ReplayOptions,
): Promise<void> {
  const { open, withdrawn } = dispatcher;
  const latest = new Map(entries.filter(({ hash }) => hash !== undefined).map((entry) => [entry.key, entry]));
  /** A team that no longer reaches a failed step may go on, unless the run went on to act because of that failure. */
  let hasSkippedFailure = false;
  for (const entry of entries as readonly Recorded[]) {
    const { key } = entry;
    if (entry.type === "run.resumed" && entry.data.detail?.undo) options.onUndo();
    if (entry.hash === undefined && !(hasSkippedFailure && entry.type === "effect.started")) continue;
    const failed = entry.type === "effect.failed";
    if (failed && (latest.get(key) !== entry || options.retry.has(key))) continue;
    // A user's machine may need a turn of the event loop to reach its next effect.
    if (!open.has(key) && !withdrawn.has(key)) await sleep(0);
    while (!open.has(key) && !withdrawn.has(key) && !failed && endUnrecorded(dispatcher, latest)) continue;
    const request = open.get(key);
    if (!request && !withdrawn.has(key)) {
      if (!failed) throw divergence(dispatcher, `recorded ${key} next`);
      hasSkippedFailure = true;
    }
    if (entry.hash === undefined) continue;
    // A wait is no outcome. The journal's summary tells the effect of it, once it is performed.
    if (!request || entry.type === "approval.requested" || entry.type === "approval.resolved") continue;
    deliver(dispatcher, request, entry, options.strict);
  }
}

/** Ends one open effect of a kind that the record's release left out, and says whether there was one. */
export function endUnrecorded(dispatcher: Dispatcher, recorded: { has(key: string): boolean }): boolean {
  const request = [...dispatcher.open.values()].find(({ site, effect }) =>
    effect.formerlyUnrecorded && !recorded.has(site.key)
  );
  if (!request || Number(/\d+$/.exec(request.site.key)) > MOST_UNRECORDED) return false;
  dispatcher.deliver(request, { ...completed({}), key: request.site.key, seq: 0, time: "" });
  return true;
}

/** The error for a team that is somewhere else than where the run `did` something. */
export function divergence({ open }: Dispatcher, did: string): ReplayDivergenceError {
  const [next] = open.keys();
  const does = next ? `goes to ${next}` : "ends before that";
  return new ReplayDivergenceError(
    `The route has changed: the run ${did}, but the team now ${does}. ` +
      "Restore the config, or fork the run from an earlier step.",
  );
}

function deliver(dispatcher: Dispatcher, request: Request, outcome: Recorded, strict?: boolean): void {
  try {
    if (strict) compare(request, outcome);
    dispatcher.deliver(
      request,
      outcome.type === "effect.failed" ? errorFrom(outcome.data.error) : deepFreeze(outcome),
    );
  } catch (cause) {
    if (cause instanceof TroupeError) throw cause;
    const message = `The run's record is damaged at or before entry ${outcome.seq}: ${messageOf(cause)}`;
    throw new StoreError(message, { cause });
  }
}

function compare({ effect }: Request, { key, hash = "" }: Recorded): void {
  const asked = effect.hash?.() ?? "";
  if (asked === hash || effect.formerHashes?.().includes(hash)) return;
  const before = hash.split(" ");
  const parts = asked.split(" ").filter((part) => part && !before.includes(part));
  const changed = parts.map((part) => part.split("=")[0]);
  throw new ReplayDivergenceError(
    `${key} differs from the record in its ${changed.join(" and ") || "request"}. ` +
      "If the change is meant, record the run again.",
  );
}
