import type { Run, Troupe } from "../../../mod.ts";
import { viewOf } from "../../view/mod.ts";
import { changesIn, idOf, readTurn, type StreamOptions } from "../follow.ts";
import { type ChatOptions, exchangeOf, historyOf } from "../history.ts";
import { respond } from "../respond.ts";
import { Turn } from "../turn.ts";
import { errorEvent, EventWriter } from "./events.ts";
import { type Message, snapshotOf, thinkingOf } from "./messages.ts";

/** The options of `toAgUiResponse`. */
export interface AgUiStreamOptions extends StreamOptions {
  /** The `threadId` that the client posted. */
  readonly threadId: string;
  /** The `runId` that the client posted, which is its own name for the request. */
  readonly runId: string;
  /** Starts with a snapshot of the stored thread, for a client that resumes or has reloaded. */
  readonly snapshot?: boolean;
  /** The ids that the client gave its own messages, by the id of the run that each started. */
  readonly messageIds?: ReadonlyMap<string, string>;
}

/** A run as AG-UI's events, until it ends or waits. An unknown run is `not_found`. */
export async function toAgUiResponse(
  troupe: Troupe,
  run: Pick<Run, "id" | "accepted"> | string,
  options: AgUiStreamOptions,
): Promise<Response> {
  const { threadId, runId, snapshot, messageIds, audience = "user" } = options;
  const { runId: id, sessionId, userId, labels = {} } = await troupe.runs.get(await idOf(run));
  const turn = snapshot
    ? await readTurn(troupe, id, audience, await lastStop(troupe, id))
    : new Turn(id, viewOf(troupe, audience));
  const writer = new EventWriter(turn, { threadId, runId });

  async function snapshotWith(...last: Message[]): Promise<object> {
    const history = sessionId === null
      ? []
      : await historyOf(troupe, sessionId, { user: userId ?? undefined, labels, audience });
    const exchanges = [...history.filter((exchange) => exchange.id !== id), await exchangeOf(troupe, turn)];
    return snapshotOf(exchanges, messageIds, ...last);
  }

  return respond(troupe, options, { error: errorEvent }, async function* (left) {
    yield { type: "RUN_STARTED", threadId, runId, metadata: { run_id: id } };
    if (snapshot) yield await snapshotWith();
    for await (const change of changesIn(troupe, turn, left, options)) {
      yield* writer.write(change);
      if (change.type !== "reply.void") continue;
      // Only a snapshot takes text back. A client keeps the thinking that one leaves out, so that is emptied.
      const { reply } = change;
      yield await snapshotWith(...reply.thinking ? [thinkingOf({ ...reply, thinking: "" })] : []);
    }
  });
}

/** A thread that has no stored run: a new one, or one whose runs have been pruned. */
export function idleThread(troupe: Troupe, chat: ChatOptions, options: AgUiStreamOptions): Response {
  const { threadId, runId, messageIds } = options;
  return respond(troupe, options, { error: errorEvent }, async function* () {
    yield { type: "RUN_STARTED", threadId, runId };
    yield snapshotOf(await historyOf(troupe, threadId, chat), messageIds);
    yield { type: "RUN_FINISHED", threadId, runId, outcome: { type: "success" } };
  });
}

/** The `seq` at which a run last waited or failed. What follows is streamed, so a client hears each result. */
async function lastStop(troupe: Troupe, runId: string): Promise<number> {
  let stop = 0;
  for await (const event of troupe.runs.events(runId)) {
    if (event.type === "run.waiting" || event.type === "run.failed") stop = event.seq;
  }
  return stop;
}
