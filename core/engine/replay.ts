import type { Entry } from "../contracts/store.ts";
import { messageOf, ReplayDivergenceError, StoreError, TroupeError } from "../data/errors.ts";
import { completed, failureIn, type Recorded } from "../journal/entries.ts";
import { CHILDREN_KEY } from "../journal/keys.ts";
import { deepFreeze } from "../util/json.ts";
import { sleep } from "../util/time.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Request } from "./request.ts";

/** A machine that sets timer after timer would never reach the record. */
const MOST_SKIPPED = 1000;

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
  const isReached = (key: string): boolean => open.has(key) || withdrawn.has(key);
  /** A team that no longer reaches a failed step may go on, unless the run went on to act because of that failure. */
  let hasSkippedFailure = false;
  dispatcher.isReplaying = true;
  for (const entry of entries as readonly Recorded[]) {
    while (dispatcher.settling) await dispatcher.settling;
    const { type, data, key } = entry;
    if (type === "run.resumed" && data.detail?.undo) options.onUndo();
    const mustBeReached = hasSkippedFailure && type === "action.started" && data.kind !== "tool";
    if (entry.hash === undefined && !mustBeReached) continue;
    // A run that tries a failure again has not come to its end.
    if (key === CHILDREN_KEY && !isReached(key)) continue;
    const failed = failureIn(entry) !== undefined;
    if (failed && (latest.get(key) !== entry || options.retry.has(key))) continue;
    // A user's machine may need a turn of the event loop to reach its next effect.
    if (!isReached(key)) await sleep(0);
    while (!isReached(key) && !failed && skipDelay(dispatcher, latest)) await dispatcher.settling;
    if (!isReached(key) && !failed) throw divergence(dispatcher, `recorded ${key} next`);
    hasSkippedFailure ||= !isReached(key);
    // A wait is no outcome. The projection tells the effect of it, once it is performed.
    const request = entry.hash !== undefined && open.get(key);
    if (request && request.effect.exact) {
      compare(request, entry, "Restore the code, or put the change behind ctx.patched.");
    }
    if (request && !type.startsWith("wait.")) deliver(dispatcher, request, entry, options.strict);
  }
  while (dispatcher.settling) await dispatcher.settling;
  dispatcher.isReplaying = false;
}

/** Ends one open delay that the record knows nothing of, and says whether there was one. */
export function skipDelay(dispatcher: Dispatcher, recorded: { has(key: string): boolean }): boolean {
  const request = [...dispatcher.open.values()].find(({ site, effect }) =>
    effect.skippable && !recorded.has(site.key)
  );
  if (!request || Number(/\d+$/.exec(request.site.key)) > MOST_SKIPPED) return false;
  dispatcher.deliver(request, { ...completed({}), key: request.site.key, seq: 0, time: "" });
  return true;
}

/** The error for a team that is somewhere else than where the run `did` something. */
export function divergence({ open }: Dispatcher, did: string): ReplayDivergenceError {
  const [next] = open.keys();
  const does = next ? `goes to ${next}` : "ends before that";
  return new ReplayDivergenceError(
    `The route has changed: the run ${did}, but the team now ${does}. ` +
      "Restore the config, or fork the run from an earlier step. In a function, put the change behind ctx.patched.",
  );
}

/** The labels of the parts of a recorded hash that differ in the hash of what is asked now. */
export function changedParts(recorded: string, asked: string): string[] {
  const parts = asked.split(" ");
  return recorded.split(" ").filter((part) => part && !parts.includes(part)).map((part) =>
    part.split("=")[0]
  );
}

function deliver(dispatcher: Dispatcher, request: Request, outcome: Recorded, strict?: boolean): void {
  try {
    if (strict) compare(request, outcome, "If the change is meant, record the run again.");
    dispatcher.hear(request, deepFreeze(outcome));
  } catch (cause) {
    if (cause instanceof TroupeError) throw cause;
    const message = `The run's record is damaged at or before entry ${outcome.seq}: ${messageOf(cause)}`;
    throw new StoreError(message, { cause });
  }
}

function compare({ effect }: Request, { key, hash = "" }: Recorded, mend: string): void {
  const changed = changedParts(hash, effect.hash?.() ?? "");
  if (!changed.length) return;
  throw new ReplayDivergenceError(
    `${key} differs from the record in its ${changed.join(" and ")}. ${mend}`,
  );
}
