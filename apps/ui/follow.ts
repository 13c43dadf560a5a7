import { FrameworkEngineError, type Run, type RunResult, type Troupe, type Wait } from "../../mod.ts";
import type { Change } from "./entries.ts";
import { Turn } from "./turn.ts";

/** How long a stream lasts. */
export interface StreamOptions {
  /** The request that is answered. The stream ends when its client leaves, and the run goes on. */
  readonly request?: Request;
  /** A stream ends when its run waits, unless this holds for every wait, as for those that others must answer. */
  readonly staysOpenFor?: (wait: Wait) => boolean;
}

export async function idOf(run: Pick<Run, "id" | "accepted"> | string): Promise<string> {
  if (typeof run === "string") return run;
  await run.accepted;
  return run.id;
}

/** A run as it is recorded, up to a `seq`. */
export async function readTurn(troupe: Troupe, runId: string, upTo = Infinity): Promise<Turn> {
  const turn = new Turn(runId);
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
  staysOpenFor?: StreamOptions["staysOpenFor"],
): AsyncGenerator<Change> {
  const isOver = async (result: RunResult): Promise<boolean> =>
    !(result.status === "waiting" && staysOpenFor && result.waiting.every(staysOpenFor)) &&
    await standsStill(troupe, turn, result);

  if (turn.result && await isOver(turn.result)) return yield { type: "run.ended", result: turn.result };
  // From the start, as only then does it give what has streamed of a reply that is still open.
  for await (const event of troupe.runs.events(turn.runId, { follow: true, signal })) {
    if (event.seq !== undefined && event.seq <= turn.seq) continue;
    yield* turn.apply(event);
    if (turn.result && await isOver(turn.result)) return yield { type: "run.ended", result: turn.result };
  }
  throw new FrameworkEngineError("The stream ended before its run did. Connect again.", {
    code: "cancelled",
  });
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
  const answered = new Set((await store.letters(runId)).map(({ id }) => id));
  return !result.waiting.some(({ id }) => answered.has(id));
}
