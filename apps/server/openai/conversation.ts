import type { Content, MessageInit } from "../../../mod.ts";
import { type Caller, startAs } from "../access/caller.ts";
import type { Call } from "../route.ts";
import { AnswerStream, type Dialect } from "./answer_stream.ts";

/** What the requests of both APIs have. */
export interface Asked {
  readonly model: string;
  readonly stream?: boolean | null;
  readonly user?: string | null;
}

/** A message of the conversation that a client keeps. */
export interface Turn {
  readonly role: "system" | "developer" | "user" | "assistant";
  readonly content: Content;
}

/** Runs a conversation, whose last turn is the run's message. A client that leaves cancels the run. */
export async function converse(
  { host, caller, request, body: { model, stream, user } }: Call<Asked, unknown, unknown>,
  turns: readonly Turn[],
  dialectFor: (runId: string) => Dialect,
): Promise<Response> {
  const runId = crypto.randomUUID();
  const dialect = dialectFor(runId);
  const messages = turns.filter(({ content }) => content.length).map((turn) => toMessage(turn, caller));
  const { content } = messages.pop()!;
  const options = { runId, messages, ...startAs(caller, host.troupe, { user }) };
  if (!stream) {
    const run = await host.start(model, content, { ...options, signal: request.signal });
    return Response.json(dialect.whole(await run.result));
  }
  const answer = new AnswerStream(request, host.troupe, model, dialect);
  const run = await host.start(model, content, {
    ...options,
    signal: answer.events.left,
    onEvent: (event) => answer.hear(event),
  });
  run.result.then((result) => answer.finish(result)).catch((error) => answer.fail(host.explain(error)));
  return answer.events.toResponse();
}

/** Prompts are for operators, so a user's instructions count as that user's own words. */
function toMessage({ role, content }: Turn, { operator }: Caller): MessageInit {
  if (role === "user" || role === "assistant") return { role, content };
  return { role: operator ? "system" : "user", content };
}
