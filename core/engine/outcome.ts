// Whatever acts on the world ends in one of three ways: done, not done, or unknown. Tools, steps, users' effects and
// undos all tell them apart by the rules in this file.
import { OutcomeUnknownError } from "../contracts/outcome.ts";
import type { Safety } from "../contracts/tool.ts";
import type { Wait } from "../data/result.ts";
import { digest } from "../util/digest.ts";
import { isRecord } from "../util/json.ts";
import type { Declared, EntryData } from "./entries.ts";
import type { Live } from "./request.ts";
import { idempotencyKeyOf, type Scope } from "./scope.ts";
import { answeredWaits } from "./waits.ts";

/** What a connection that broke or stalled after a request was sent is called, on Node and by `fetch`. */
const NO_REPLY: readonly unknown[] = [
  "ECONNRESET",
  "EPIPE",
  "UND_ERR_SOCKET",
  "UND_ERR_HEADERS_TIMEOUT",
  "UND_ERR_BODY_TIMEOUT",
  "TimeoutError",
];

export function isUnsafe({ idempotent, readOnly }: Safety): boolean {
  return !idempotent && !readOnly;
}

/** Whether an error leaves open if the work was done. Any other says that it was not. */
export function leavesOutcomeUnknown(error: unknown): boolean {
  const { name, code, cause } = Object(error);
  return error instanceof OutcomeUnknownError ||
    [name, code, cause?.code].some((each) => NO_REPLY.includes(each));
}

/** The same for any two calls of one name with equal input. */
export function fingerprintOf(name: string, input: unknown): string {
  const sorted = (_key: string, value: unknown): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value;
  return digest(name + JSON.stringify(input, sorted));
}

/** An earlier attempt at the same work whose outcome is unknown: this very effect's, or an equal call's. */
export interface EarlierAttempt {
  /** The key that its idempotency key came from, which the next attempt keeps. */
  readonly key: string;
  /** Set where an equal call made it. */
  readonly fingerprint?: string;
  /** Set where a person must settle it before the work is tried again. */
  readonly doubt?: Pick<Wait, "startedAt" | "idempotencyKey">;
}

/** `keyOf` is given where the idempotency key does not come from the effect's own key. */
export function earlierAttempt(
  scope: Scope,
  safety: Safety,
  fingerprint: () => string,
  keyOf?: string,
): EarlierAttempt {
  const { id, journal: { summary: { effects, doubted } } } = scope.run;
  const started = effects.get(scope.key)?.started;
  const equal = doubted.size && !safety.readOnly ? doubted.get(fingerprint()) : undefined;
  if (!started && !equal) return { key: scope.key };
  const key = started?.keyOf ?? equal?.key ?? scope.key;
  const isSettled = !started && answeredWaits(scope).some(({ wait }) => wait.kind === "in_doubt");
  const inDoubt = !isSettled && (started?.unsafe || isUnsafe(safety));
  const { time: startedAt, runId = id } = (started ?? equal)!;
  const doubt = inDoubt ? { startedAt, idempotencyKey: idempotencyKeyOf(runId, keyOf ?? key) } : undefined;
  return { key, fingerprint: equal && fingerprint(), doubt };
}

/** Records that work is about to start. That is stored first unless the work is read-only, and for unsafe work synced to disk. */
export async function recordStart(
  scope: Scope,
  safety: Safety,
  earlier: EarlierAttempt,
  live: Live,
  entryWith: (declared: Declared) => EntryData,
): Promise<void> {
  const kept = earlier.key === scope.key ? undefined : { keyOf: earlier.key };
  const sync = isUnsafe(safety);
  if (safety.readOnly) scope.note(entryWith({ readOnly: true }));
  else await scope.run.journal.append(scope, entryWith({ ...sync && { unsafe: true }, ...kept }), { sync });
  if (live.aborted) throw live.signal.reason;
}
