import type { Run, Troupe } from "../../../mod.ts";
import { asksTheUser } from "../../waits.ts";
import { changesIn, idOf, readTurn, type StreamOptions } from "../follow.ts";
import { type Framing, respond } from "../respond.ts";
import { answerId } from "../turn.ts";
import { ChunkWriter } from "./chunks.ts";
import type { PostedUIMessage } from "./types.ts";

/** The options of `toUIMessageResponse`. */
export interface UIStreamOptions extends StreamOptions {
  /** The assistant's message that the client posted with its answers. The stream adds what that lacks. */
  readonly continues?: PostedUIMessage;
}

/** The message that a stream writes, and the `seq` after which it starts. */
interface Start extends Pick<PostedUIMessage, "id" | "parts"> {
  readonly seq: number;
}

const FRAMING: Framing = {
  headers: { "x-vercel-ai-ui-message-stream": "v1" },
  end: "data: [DONE]\n\n",
  error: ({ message }) => ({ type: "error", errorText: message }),
};

/** A run as the AI SDK's UI message stream, from its start until it ends or waits. An unknown run is `not_found`. */
export async function toUIMessageResponse(
  troupe: Troupe,
  run: Pick<Run, "id" | "accepted"> | string,
  options: UIStreamOptions = {},
): Promise<Response> {
  const { continues, audience } = options;
  const runId = await idOf(run);
  const { id, parts, seq } = continues
    ? await continuing(troupe, runId, continues)
    : await replaying(troupe, runId);
  const turn = await readTurn(troupe, runId, audience, seq);
  const writer = new ChunkWriter(turn, parts);
  return respond(troupe, options, FRAMING, async function* (left) {
    yield {
      type: "start",
      messageId: id,
      messageMetadata: { run_id: runId, status: "running", error: null },
    };
    for await (const change of changesIn(troupe, turn, left, options)) yield* writer.write(change);
  });
}

/** The answer to a question is a user's message, so what follows it is a new message of the assistant. */
async function replaying(troupe: Troupe, runId: string): Promise<Start> {
  // First, as an answer is in the store before its run has recorded it.
  const answered = new Set((await troupe.store.commands(runId, 0)).filter(hasValue).map(({ id }) => id));
  const questions = new Set<string>();
  let [id, seq, unrecorded] = [runId, 0, ""];
  let last = 0;
  for await (const event of troupe.runs.events(runId)) {
    last = event.seq!;
    if (event.type === "approval.requested" && asksTheUser(event)) {
      questions.add(event.id);
      if (answered.has(event.id)) unrecorded = event.id;
    } else if (event.type === "approval.resolved" && questions.has(event.id)) {
      if (hasValue(event)) [id, seq] = [answerId(runId, event.id), event.seq];
      if (event.id === unrecorded) unrecorded = "";
    }
  }
  return unrecorded ? { id: answerId(runId, unrecorded), seq: last, parts: [] } : { id, seq, parts: [] };
}

function hasValue(answer: object): boolean {
  return "value" in answer;
}

/** A message says how far it has come. One that lost its metadata is taken to end at the wait that it shows last. */
async function continuing(
  troupe: Troupe,
  runId: string,
  { id, parts, metadata }: PostedUIMessage,
): Promise<Start> {
  const { run_id, seq } = Object(metadata);
  if (run_id === runId && Number.isInteger(seq)) return { id, parts, seq };
  const shown = new Set(parts.map((part) => Object(part.approval).id ?? part.id));
  let last = 0;
  for await (const event of troupe.runs.events(runId)) {
    if (event.type === "approval.requested" && shown.has(event.id)) last = event.seq;
  }
  return { id, parts, seq: last };
}
