import type { Run, RunResult, Troupe, Wait } from "../../mod.ts";
import { HttpError } from "../server/errors.ts";
import { type Audience, viewOf } from "../view/mod.ts";
import type { Change } from "./entries.ts";
import { Turn } from "./turn.ts";

const WORKER_TIMEOUT_MS = 15_000;
/** How often in that time the run is looked at. */
const CHECKS = 5;

/** What a stream shows, and how long it lasts. */
export interface StreamOptions {
  /** Who is looking. Default: `user`. */
  readonly audience?: Audience;
  /** The stream ends with an error once no worker has had its run for this long. Default: 15,000. */
  readonly workerTimeoutMs?: number;
  /** The request that is answered. The stream ends when its client leaves, and the run goes on. */
  readonly request?: Request;
  /** A stream ends when its run waits for more than a provider, unless this holds for every wait, as for those that others must answer. */
  readonly staysOpenFor?: (wait: Wait) => boolean;
}

export async function idOf(run: Pick<Run, "id" | "accepted"> | string): Promise<string> {
  if (typeof run === "string") return run;
  await run.accepted;
  return run.id;
}

/** A run as it is recorded, up to a `seq`. */
export async function readTurn(
  troupe: Troupe,
  runId: string,
  audience: Audience = "user",
  upTo = Infinity,
): Promise<Turn> {
  const turn = new Turn(runId, viewOf(troupe, audience));
  for await (const event of troupe.runs.events(runId)) {
    if (event.seq! > upTo) break;
    Array.from(turn.apply(event));
  }
  return turn;
}

/** What happens next in a turn. The last change is `run.ended`. */
export async function* changesIn(
  troupe: Troupe,
  turn: Turn,
  signal: AbortSignal,
  { staysOpenFor, workerTimeoutMs = WORKER_TIMEOUT_MS }: StreamOptions,
): AsyncGenerator<Change> {
  const isOver = async (result: RunResult): Promise<boolean> =>
    !(result.status === "waiting" && turn.waits.every((wait) => wait.provider || staysOpenFor?.(wait))) &&
    await standsStill(troupe, turn, result);

  if (turn.result && await isOver(turn.result)) return yield { type: "run.ended", result: turn.result };
  const unattended = new AbortController();
  const watch = watchForWorker(troupe, turn.runId, workerTimeoutMs, () => unattended.abort());
  const options = { follow: true, signal: AbortSignal.any([signal, unattended.signal]) };
  try {
    // From the start, as only then does it give what has streamed of a reply that is still open.
    for await (const event of troupe.runs.events(turn.runId, options)) {
      if (event.seq !== undefined && event.seq <= turn.seq) continue;
      yield* turn.apply(event);
      if (turn.result && await isOver(turn.result)) return yield { type: "run.ended", result: turn.result };
    }
  } finally {
    clearInterval(watch);
  }
  throw unattended.signal.aborted
    ? new HttpError(
      503,
      "no_worker",
      "No worker has taken this up yet. It is saved, so please look again later.",
    )
    : new HttpError(503, "cancelled", "The stream ended before its run did. Connect again.");
}

/** Calls `giveUp` once a run has stood in the queue, or with a process that died, at each look for `timeoutMs`. */
function watchForWorker(
  { store }: Troupe,
  runId: string,
  timeoutMs: number,
  giveUp: () => void,
): ReturnType<typeof setInterval> {
  let misses = 0;
  return setInterval(async () => {
    // Where the store is away, the stream itself says so.
    const run = await store.get(runId).catch(() => undefined);
    misses = run?.status === "pending" || run?.lease?.expired ? misses + 1 : 0;
    if (misses === CHECKS) giveUp();
  }, timeoutMs / CHECKS);
}

/** A wait or a failure in the record may have been answered or resumed since. */
async function standsStill(
  { store, runs }: Troupe,
  { runId, seq }: Turn,
  result: RunResult,
): Promise<boolean> {
  if ((await store.get(runId))?.status !== result.status) return false;
  for await (const _later of runs.events(runId, { after: seq })) return false;
  if (result.status !== "waiting") return true;
  const answered = new Set((await store.commands(runId, 0)).map(({ id }) => id));
  return !result.waiting.some(({ id }) => answered.has(id));
}
